import numpy as np
import pytest
from sklearn.datasets import make_friedman1

import qmolprop
from qmolprop.models import VQR, Delta, Median
from qmolprop.models.catalog import Recipe
from qmolprop.workflows.tasks import table_task
from qmolprop.workflows.train import train
from tests.samples import MOLECULES

X, Y = make_friedman1(400, n_features=6, noise=0.3, random_state=1)


def error(model, X=X, y=Y):
    return np.abs(model.fit(X[:250], y[:250]).predict(X[250:]) - y[250:]).mean()


def test_a_quantum_corrector_beats_the_low_level_and_learning_directly():
    low = 10 * np.sin(40 * X[:, 5]) + Y
    high, features = low + 3 * X[:, 0], np.column_stack([X[:, :2], low])
    assert error(Delta(VQR(reps=3)), features, high) < 0.1 < error(VQR(reps=3), features, high)


def test_calibrations_undo_a_distortion():
    low = np.random.default_rng(0).uniform(60, 120, (400, 1))
    line, curve = 0.8 * low[:, 0] + 5, low[:, 0] + 6 * np.tanh((low[:, 0] - 90) / 10)
    assert error(Delta(Median(), calibration="residual"), low, line) < 1e-3
    isotonic = Delta(Median(), calibration="isotonic")
    assert (
        error(isotonic, low, curve) < error(Delta(Median(), "column", "residual"), low, curve) / 4
    )
    assert (np.diff(isotonic.predict(np.arange(0, 200.0)[:, None])) > 0).all()


@pytest.mark.parametrize("name", ["qcnn", "dmpnn"])
def test_train_corrects_the_shipped_model(name, cli, tmp_path):
    table = qmolprop.predict_bde(MOLECULES[::3])
    table = table.assign(measured=table["bde_pred"] + 3 * (table["bond_type"] == "C-H"))
    table.to_csv(tmp_path / "own.csv", index=False)
    settings = {
        "qcnn": ["max_iter=30", "--set", "reps=1"],
        "dmpnn": ["width=16", "--set", "learning_rate=0.02"],
    }[name]
    options = ["--model", name, "--baseline", "shipped", "--set", *settings, "-o", tmp_path]
    assert (
        cli("train", "-i", tmp_path / "own.csv", "--target-columns", "measured", *options)[0] == 0
    )
    found = qmolprop.load(tmp_path).predict(table)
    assert (found["measured_pred"] - table["measured"]).abs().mean() < 0.6


def test_a_baseline_column(molecules, tmp_path):
    table = molecules.assign(low=molecules["y"] * 2)
    recipe = Recipe("median", baseline="column", calibration="residual")
    fitted = train(table_task(table, "y", baseline="low"), recipe, tmp_path)
    np.testing.assert_allclose(fitted.predict(table)["y_pred"], table["y"], atol=1e-4)


def test_a_correction_inherits_the_flag_of_the_shipped_model(tmp_path):
    table = qmolprop.predict_bde([*MOLECULES[:8], "CSI"])
    fitted = train(table_task(table, "bde_pred"), Recipe("median", baseline="shipped"), tmp_path)
    assert not table["in_domain"].all()
    assert fitted.predict(table)["bde_pred_in_domain"].equals(table["in_domain"])
