import pytest

from qmolprop import predict_bde
from qmolprop.rebuild.g4 import rebuild_g4_model
from tests.samples import MOLECULES


def test_the_g4_correction_can_be_rebuilt(tmp_path):
    table = predict_bde(MOLECULES)
    table = table.assign(bde=table["bde_pred"] + 4 * (table["bond_type"] == "C-H"))
    table.to_csv(tmp_path / "g4.csv", index=False)
    scores = rebuild_g4_model(tmp_path, tmp_path / "g4.csv", epochs=15).set_index("subset")
    assert scores.loc["C-H", "dft_mae"] == pytest.approx(4, abs=0.01)
    assert scores.loc["all", "g4_mae"] < 0.5
