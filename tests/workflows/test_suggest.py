import numpy as np
import pandas as pd

import qmolprop
from qmolprop import predict_bde, suggest
from tests.samples import MOLECULES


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
