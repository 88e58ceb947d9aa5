import numpy as np
import pandas as pd
import pytest
import torch
from qiskit.quantum_info import Statevector
from sklearn.datasets import make_friedman1

import qmolprop
from qmolprop import InputError
from qmolprop.models import MKL, MLP, QCNN, QNN, QRF, QSVR, VQR, AdaptiveVQR, Hybrid
from qmolprop.models.catalog import Recipe
from qmolprop.quantum import Circuit, efficient_su2, expectation, to_qasm3, w, x

X, Y = make_friedman1(160, n_features=5, noise=0.3, random_state=0)
ENCODING = Circuit(3, [("ry", q % 3, x[q] * w[q]) for q in range(5)] + [("crx", (2, 0), w[5])])
MINE = ENCODING + efficient_su2(3, 1) + ENCODING + efficient_su2(3, 1)
FEW = {"max_iter": 40}


@pytest.mark.parametrize(
    "model",
    [
        VQR(circuit=MINE, observables=[{"ZII": 1, "IXX": 0.5, "III": 2}, "IIY"], **FEW),
        QNN(circuit=MINE, **FEW),
        QRF(circuit=MINE, n_estimators=2, **FEW),
        AdaptiveVQR(circuit=ENCODING, max_gates=8),
        QSVR(feature_map=MINE, alignment_steps=10),
        MKL(feature_map=MINE, alignment_steps=10),
        Hybrid(MLP((16,), epochs=15, learning_rate=0.02), circuit=MINE),
    ],
    ids=lambda model: type(model).__name__,
)
def test_your_circuit_learns_is_stored_as_data_and_exports(model, tmp_path):
    assert model.fit(X[:120], Y[:120]).score(X[120:], Y[120:]) > 0.5
    qmolprop.save(model, tmp_path)
    loaded = qmolprop.load(tmp_path)
    np.testing.assert_allclose(loaded.predict(X), model.predict(X), rtol=1e-5)
    values = []
    for exported, angles in zip(
        qmolprop.export(loaded).values(), qmolprop.circuit_angles(loaded, X)[7], strict=True
    ):
        circuit, observable = exported.to_qiskit()
        state = Statevector(circuit.assign_parameters(angles))
        values += [] if observable is None else [state.expectation_value(observable).real]
    assert not values or np.mean(values) == pytest.approx(model.predict(X)[7], rel=1e-4)


def test_from_the_command_line_with_its_derived_twin(cli, molecules, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    molecules.to_csv("table.csv", index=False)
    (tmp_path / "mine.qasm").write_text(to_qasm3(MINE))
    data = ["-i", "table.csv", "--target-columns", "y", "--set", "circuit=mine.qasm", "-j", 1]
    assert (
        cli("compare", *data, "--models", "vqr,hq-mlp", "--epochs", 2, "--folds", 2, "-o", "a")[0]
        == 0
    )
    errors = pd.read_csv("a/metrics.csv", index_col="model")["mae"]
    assert errors["vqr"] != errors["vqr-unentangled"] < errors["median"] / 2
    assert cli("train", *data, "--model", "vqr", "--set", "max_iter=5", "-o", "b")[0] == 0
    (tmp_path / "mine.qasm").unlink()
    assert len(qmolprop.export(qmolprop.load("b"))["y"].circuit.gates) == len(MINE.gates)


@pytest.mark.parametrize(
    "options", [{}, {"shots": 2000}, {"kernel": "projected", "noise": "ibm_fez"}]
)
def test_alignment_finds_the_feature_that_matters(options):
    scaled = Circuit(2, [("ry", q, x[q] * w[q]) for q in range(2)])
    model = QSVR(feature_map=scaled, initial_weights=(1, 1), **options).fit(X[:, :2], X[:, 1])
    useless, useful = np.abs(model.map_weights_)
    assert useless < useful / 3
    assert model.alignment_history_[-5:].mean() > model.alignment_history_[0]


def test_the_ansatz_grows_by_the_largest_gradient():
    rows = np.random.default_rng(0).uniform(0, 3, (100, 2))
    truth = Circuit(2, [("ry", 0, x[0]), ("ry", 1, x[1]), ("cry", (1, 0), 0.8)])
    y = qmolprop.quantum.expectation(truth, {"IZ": 1, "ZI": 1}, rows)[:, 0].numpy()
    model = AdaptiveVQR(max_gates=3, scale_features=False, initial_weights="near-zero").fit(rows, y)
    assert ("cry", (1, 0)) in model.added_
    assert model.loss_history_[-1] < 1e-3 < model.loss_history_[0]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (VQR(circuit=MINE, reps=2), "reps has no effect"),
        (VQR(circuit=MINE, entanglement="full"), "entanglement has no effect"),
        (VQR(circuit=efficient_su2(2)), "reads no feature"),
        (VQR(circuit=qmolprop.quantum.to_qiskit(MINE)), "from_qiskit"),
        (VQR(initial_weights=(1.0, 2.0)), "55 finite numbers"),
        (VQR(batch_size=8), "batch_size has no effect"),
        (VQR(optimizer="lbfgs", gradient="parameter-shift", shots=9), "adam or spsa"),
        (QCNN(circuit=MINE), "its own circuit"),
        (QSVR(alignment_steps=3), "no weights"),
        (Hybrid(circuit=MINE, depth=2), "depth has no effect"),
    ],
    ids=range(10),
)
def test_a_setting_is_used_or_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, Y)


@pytest.mark.parametrize("name", ["vqr", "qnn", "qcnn", "adapt"])
def test_a_twin_sees_every_input_and_all_its_weights_work(name):
    rng = np.random.default_rng(0)
    rows = rng.random((60, 6))
    model, twin = (
        Recipe(name, {"max_iter": 2, "entanglement": kind}).estimator().fit(rows, rows.sum(1))
        for kind in ("linear", "none")
    )
    circuit = twin.circuit_
    assert circuit.n_weights >= model.circuit_.n_weights
    assert all(len(gate.qubits) == 1 for gate in circuit.gates)
    slopes = torch.autograd.functional.jacobian(
        lambda w: expectation(circuit, twin.labels_, 6 * rows[:40], w).flatten(),
        torch.tensor(rng.uniform(-3, 3, circuit.n_weights)),
    )
    assert torch.linalg.matrix_rank(slopes) == circuit.n_weights
    assert all(
        (twin.predict(rows * (np.arange(6) != k)) != twin.predict(rows)).any() for k in range(6)
    )
