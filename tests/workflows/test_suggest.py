import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import qmolprop
from qmolprop import predict_bde, suggest
from qmolprop.rebuild.g4 import rebuild_g4_model
from qmolprop.uncertainty.acquisition import choose
from tests.samples import MOLECULES


@given(st.integers(0, 1000), st.sampled_from(["both", "diversity"]))
def test_farthest_points_against_a_plain_loop(seed, strategy):
    rng = np.random.default_rng(seed)
    points, doubts, known = rng.normal(size=(40, 3)), rng.random(40), rng.normal(size=(3, 3))
    expected = []
    for _ in range(10):
        gaps = cdist(points, np.vstack([known, points[expected]])).min(axis=1)
        expected.append(int(np.argmax(gaps * (doubts if strategy == "both" else 1))))
    assert choose(points, doubts, 10, strategy, known).tolist() == expected


def test_uncertainty_picks_the_widest_intervals():
    bonds = predict_bde(MOLECULES)
    widest = (bonds["bde_upper"] - bonds["bde_pred"]).nlargest(5)
    found = suggest(MOLECULES, 5, strategy="uncertainty")
    np.testing.assert_allclose(found["uncertainty"], widest, atol=1e-3)


def test_no_bond_comes_twice_or_when_known():
    first = suggest(["CCO", "OCC", "C1C"], 2)
    rest = suggest(["CCO", "OCC"], 99, known=first)
    assert (len(first), len(rest), list(first.attrs["unusable"])) == (2, 3, [2])
    assert not pd.concat([first, rest]).duplicated(["fragment1", "fragment2"]).any()


def test_the_loop_from_suggest_to_a_corrected_model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pool = ["C", "N", "O", "CF", "CCl", "C=O", "C#N", "S"]
    assert cli("suggest", *pool, "-n", 10, "-o", "chosen.csv")[0] == 0
    assert cli("compute", "-i", "chosen.csv", "--method", "xtb", "-j", 1, "-o", "done.csv")[0] == 0
    chosen, done = pd.read_csv("chosen.csv"), pd.read_csv("done.csv")
    pd.testing.assert_frame_equal(done[list(chosen)[:7]], chosen[list(chosen)[:7]])
    options = ["--model", "median", "--baseline", "shipped", "-o", "model"]
    assert cli("train", "-i", "done.csv", "--target-columns", "bde", *options)[0] == 0
    corrected = qmolprop.load("model").predict(done[["molecule", "bond_index"]])["bde_pred"]
    assert (corrected - done["bde"]).abs().sum() < (done["bde_pred"] - done["bde"]).abs().sum()


def test_the_g4_level_has_its_own_values_intervals_and_domain():
    dft, g4 = (predict_bde(["FC(F)(F)Cl", "CSC"], level=level) for level in ("dft", "g4"))
    shift = g4["bde_pred"] - dft["bde_pred"]
    assert 0.3 < shift.abs().max() < 6
    np.testing.assert_allclose(g4["bdfe_pred"] - dft["bdfe_pred"], shift)
    assert dft["in_domain"][2:].all()
    assert g4["in_domain"].tolist() == [True, True, False, False]  # the G4 data has no sulfur
    assert ((g4["bde_upper"] - g4["bde_pred"]) > (dft["bde_upper"] - dft["bde_pred"]))[2:].all()


def test_the_g4_correction_can_be_rebuilt(tmp_path):
    table = predict_bde(MOLECULES)
    table = table.assign(bde=table["bde_pred"] + 4 * (table["bond_type"] == "C-H"))
    table.to_csv(tmp_path / "g4.csv", index=False)
    scores = rebuild_g4_model(tmp_path, tmp_path / "g4.csv", epochs=15).set_index("subset")
    assert scores.loc["C-H", "dft_mae"] == pytest.approx(4, abs=0.01)
    assert scores.loc["all", "g4_mae"] < 0.5
