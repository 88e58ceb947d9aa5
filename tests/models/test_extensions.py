"""Delta learning, stacking, multiple kernels, PaiNN and `auto`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import KernelCenterer

import qmolprop
from qmolprop.features.featurizer import Featurizer
from qmolprop.models import MKL, VQR, Auto, Delta, Linear, Median, PaiNNRegressor, Stack
from qmolprop.models.catalog import Recipe
from qmolprop.models.classical.support_vector import KernelRidge
from qmolprop.workflows.compare import compare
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


def test_stacks_and_kernels_beat_a_line():
    assert max(map(error, (Stack(), MKL(), KernelRidge()))) < 0.75 * error(Linear())


def test_kernel_weights_raise_the_alignment_with_the_target():
    def alignment(model):
        kernel = KernelCenterer().fit_transform(model.kernel_matrix(model.scaler_.transform(X)))
        return Y @ kernel @ Y / np.linalg.norm(kernel)

    learnt = alignment(model := MKL().fit(X, Y))
    assert model.weights_.sum() == pytest.approx(1)
    model.weights_ = np.full(4, 0.25)
    assert learnt > 1.01 * alignment(model)


def test_painn_is_invariant_but_sees_geometry(bonds):
    table = bonds.rename(columns={"molecule": "smiles"})[:200]
    rows = Featurizer("graph+conformer").transform(table)
    model = PaiNNRegressor(width=16, epochs=25, learning_rate=0.01).fit(rows, table["bde"])

    def moved(matrix):
        positions = (rows.graphs.positions @ matrix + 2).astype("f4")
        return model.predict(replace(rows, graphs=replace(rows.graphs, positions=positions)))

    turn, expected = Rotation.random(rng=0).as_matrix(), model.predict(rows)
    np.testing.assert_allclose([moved(turn), moved(-turn)], [expected] * 2, atol=1e-3)
    assert np.abs(moved(1.2 * turn) - expected).mean() > 0.01
    assert model.score(rows, table["bde"]) > 0.8


def test_auto_learns_targets_with_gaps_together(molecules, tmp_path):
    table = molecules.assign(z=(10 * molecules["y"]).where(molecules.index % 3 > 0))
    recipe = Recipe("auto", {"epochs": 2, "n_members": 2})
    outcome = compare(table_task(table, ["y", "z"]), [recipe], tmp_path, n_folds=2)
    scores = outcome.metrics.set_index(["model", "target"])["mae"]
    assert (scores["auto"] < scores["median"] / 2).all()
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
