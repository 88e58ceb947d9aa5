import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop.features.featurizer import Featurizer
from qmolprop.models import Auto
from qmolprop.models.catalog import Recipe
from qmolprop.workflows.compare import compare
from qmolprop.workflows.tasks import table_task
from qmolprop.workflows.train import train


def test_auto_learns_targets_with_gaps_together(molecules, tmp_path):
    table = molecules.assign(z=(10 * molecules["y"]).where(molecules.index % 3 > 0))
    recipe = Recipe("auto", {"epochs": 2, "n_members": 2})
    outcome = compare(table_task(table, ["y", "z"]), [recipe], tmp_path, n_folds=2)
    scores = outcome.metrics.set_index(["model", "target"])["mae"]
    assert (scores["auto"] < 0.6 * scores["median"]).all()
    lines = pd.read_csv(tmp_path / "predictions.csv").query("model == 'auto' and target == 'z'")
    np.testing.assert_allclose(lines.merge(table, on="smiles").eval("actual - z"), 0, atol=1e-4)
    assert len(lines) == table["z"].count()


def test_auto_does_not_learn_noise(molecules):
    rows, y = (
        Featurizer("graph+physchem").transform(molecules),
        np.random.default_rng(0).normal(size=80),
    )
    model = Auto(epochs=3).fit(rows, y)
    assert model.held_out_mae_[0] == pytest.approx(np.abs(y - np.median(y)).mean(), rel=0.05)
    assert 1.2 < model.half_width_[0] < 2.4


def test_auto_on_bonds(bonds, tmp_path):
    table = bonds[:300]
    fitted = train(
        table_task(table, "bde"), Recipe("auto", {"epochs": 1, "n_members": 1}), tmp_path
    )
    found = qmolprop.load(tmp_path).predict(table)
    assert (found["bde_pred"] - table["bde"]).abs().mean() < table["bde"].std() / 3
    assert fitted.scores.index.tolist() == ["bde"]
