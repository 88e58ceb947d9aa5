import pytest

import qmolprop
from qmolprop.models.catalog import Recipe
from qmolprop.workflows.seen_labels import check_unseen
from qmolprop.workflows.tasks import table_task


def test_values_that_the_shipped_model_already_knows_get_a_warning():
    table = qmolprop.predict_bde(["CCO", "CCCN", "CC(C)CF"])[["molecule", "bond_index", "bde_pred"]]
    task = table_task(table, ["bde_pred"])
    with pytest.warns(UserWarning, match="flattered"):
        check_unseen(task, [Recipe("auto")])
    assert check_unseen(task, [Recipe("bondnet")]) is None
    shifted = table_task(table.assign(bde_pred=table["bde_pred"] + 3), ["bde_pred"])
    assert check_unseen(shifted, [Recipe("auto")]) is None
