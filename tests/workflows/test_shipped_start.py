import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop import InputError

pytestmark = pytest.mark.filterwarnings("ignore:The shipped network")
KNOWN = ["C" * n + head for n in range(1, 6) for head in ("N", "NC", "NCCO")]
NEW = ["C" * n + f"OC(F)C({head})CSC" for n in range(1, 6) for head in ("N", "NC", "NCCO")]


def measured(target, shift=0.0, noise=0.0, **columns):
    table = pd.DataFrame({"smiles": KNOWN + NEW, **columns})
    values = qmolprop.predict_properties(table)[f"{target}_pred"]
    return table.assign(**{target: values + shift + np.random.default_rng(0).laplace(0, noise, 30)})


def test_noisy_values_leave_the_shipped_prediction_nearly_alone():
    model = qmolprop.train(measured("pka", noise=0.4), "pka", "rf", baseline="shipped")
    others = ["NCCCO", "C1CCNCC1", "Nc1ccccc1", "CN(C)CCCN"]
    gaps = model.predict(others)["pka_pred"] - qmolprop.predict_properties(others)["pka_pred"]
    assert gaps.abs().max() < 0.06
    assert model.scores["held_out_mae"].item() < 1.02 * model.scores["shipped_mae"].item()


def test_a_laboratorys_offset_is_learnt_at_each_temperature_and_stored(tmp_path):
    target, kelvin = "viscosity_log10_cP", np.linspace(290, 325, 30)
    table = measured(target, shift=0.3, noise=0.02, temperature_K=kelvin)
    scores = qmolprop.train(table, target, "linear", baseline="shipped", output=tmp_path).scores
    assert scores["held_out_mae"].item() < 0.06
    assert scores["shipped_mae"].item() == pytest.approx(0.3, abs=0.02)
    asked = pd.DataFrame(
        {"smiles": ["CCCCNCC", "CCCCNCC", "CCN.CCO"], "temperature_K": [295, 320, 300]}
    )
    found, shipped = qmolprop.load(tmp_path).predict(asked), qmolprop.predict_properties(asked)
    gaps = found[f"{target}_pred"] - shipped[f"{target}_pred"]
    np.testing.assert_allclose(gaps, [0.3, 0.3, np.nan], atol=0.08)
    assert not found[f"{target}_in_domain"][2]


def test_a_baseline_that_does_not_fit_the_table_is_refused():
    table = measured("pka")
    with pytest.raises(InputError, match="name and unit of a shipped property: pka"):
        qmolprop.train(table.rename(columns={"pka": "y"}), "y", "linear", baseline="shipped")
    table.loc[0, "smiles"] = "CCCC"
    with pytest.raises(InputError, match="no pka to start from for CCCC"):
        qmolprop.train(table, "pka", "linear", baseline="shipped")


def test_seen_molecules_are_counted_and_the_others_scored_apart(cli, tmp_path):
    table = measured("pka")
    table.loc[: len(KNOWN) - 1, "pka"] += np.resize([3, -3], len(KNOWN))
    with pytest.warns(UserWarning, match=r"of 1[0-5] of these 30 molecules"):
        scores = qmolprop.train(table, "pka", "median", baseline="shipped").scores.iloc[0]
    assert scores["shipped_unseen_mae"] < 0.6 < 1.2 < scores["shipped_mae"]
    assert scores["unseen_mae"] < 0.9 < scores["held_out_mae"]
    table.to_csv(path := tmp_path / "own.csv", index=False)
    line = ["compare", "-i", path, "--targets-columns", "pka", "--models", "median", "-o", tmp_path]
    status, output, _ = cli(*line, "--baseline", "shipped", "--no-controls", "--jobs", "1")
    assert status == 0
    assert "unseen_mae" in output
    assert "scored apart" in (tmp_path / "report.html").read_text("utf-8")
    assert list(qmolprop.train(table, "pka", "median").scores)[2:] == ["shipped_mae"]
