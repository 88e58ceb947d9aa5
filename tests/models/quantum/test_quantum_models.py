import numpy as np
import pytest
import sklearn.svm
import torch
from qiskit.quantum_info import SparsePauliOp, Statevector
from scipy.optimize import approx_fprime
from sklearn.datasets import make_friedman1

from qmolprop import InputError
from qmolprop.models import QCNN, QNN, QRF, QSVR, SVR, VQR, kernel_regressor
from qmolprop.models.quantum.objective import Objective
from qmolprop.quantum import angle_encoding, fidelity_kernel, real_amplitudes
from qmolprop.quantum.expectations import Execution
from qmolprop.quantum.observables import as_observables
from tests.oracles import to_qiskit

X, Y = make_friedman1(120, n_features=5, noise=0.3, random_state=0)


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("kind", [VQR, QNN, QCNN, QRF])
def test_a_prediction_is_the_circuits_expectation_in_qiskit(kind, recipe):
    model = kind(reps=2, max_iter=3, feature_map="zz", recipe=recipe).fit(X, Y)
    members = [
        Statevector(to_qiskit(model.circuit_, model.angles(X[:1])[0], weights))
        .expectation_value(SparsePauliOp(model.labels_, coef))
        .real
        + intercept
        for weights, coef, intercept in zip(
            model.weights_, model.coef_, model.intercept_, strict=True
        )
    ]
    assert model.predict(X[:1])[0] == pytest.approx(np.mean(members), abs=1e-8)


def test_the_papers_vqr_reads_parity_over_the_targets_range():
    model = VQR(recipe="paper", reps=1, optimizer="cobyla", max_iter=40).fit(X, Y)
    assert model.labels_ == ["ZZZZZ"]
    assert model.n_iter_ == 40
    assert model.intercept_ + model.coef_[0] * [-1, 1] == pytest.approx([Y.min(), Y.max()])


@pytest.mark.parametrize("shots", [None, 20])
def test_the_gradient_is_exact_although_the_output_layer_is_solved(shots):
    objective = Objective(
        angle_encoding(2) + real_amplitudes(2, 1),
        as_observables([{"IZ": 1, "XX": 0.5}, "ZI"], 2),
        torch.tensor(X[:, :2]),
        targets=Y / 10,
        shares=np.full(len(Y), 1 / len(Y)),
        execution=Execution.of(shots=shots),
        expected=True,
    )
    weights = np.linspace(0.1, 1, 4)
    expected = approx_fprime(weights, lambda w: objective.evaluate(w).loss, 1e-7)
    np.testing.assert_allclose(objective.evaluate(weights, True).gradient, expected, atol=1e-6)


def test_merging_equal_rows_changes_nothing():
    rows, noise = np.arange(240) % 20, np.random.default_rng(0).normal(size=(240, 5))
    y = Y[rows] + noise[:, 0]
    merged, apart = (
        VQR(reps=1, max_iter=8, recipe="paper").fit(x, y)
        for x in (X[rows], X[rows] + 1e-12 * noise)
    )
    np.testing.assert_allclose(merged.weights_, apart.weights_, atol=1e-3)


def test_gradients_beat_cobyla_on_the_same_circuit():
    scores = [
        VQR(reps=3, optimizer=name, max_iter=60).fit(X, Y).score(X, Y)
        for name in ("lbfgs", "cobyla")
    ]
    assert scores[0] > scores[1]


def test_qsvr_is_scikit_learns_machine_on_the_quantum_kernel():
    model = QSVR(feature_reps=2).fit(X[:80], Y[:80])
    kernel = fidelity_kernel(
        *(model.bandwidth_ * model.scaler_.transform(part) for part in (X, X[:80]))
    )
    mean, spread = Y[:80].mean(), Y[:80].std()
    machine = sklearn.svm.SVR(kernel="precomputed", C=10, epsilon=0.05).fit(
        kernel[:80], (Y[:80] - mean) / spread
    )
    np.testing.assert_allclose(model.predict(X), machine.predict(kernel) * spread + mean, atol=0.02)


@pytest.mark.parametrize("kind", [SVR, QSVR])
def test_the_large_table_solver_agrees_with_libsvm(kind, monkeypatch):
    exact = kind().fit(X, Y).predict(X)
    monkeypatch.setattr(kernel_regressor, "_MAX_EXACT_ROWS", 10)
    assert np.abs(kind().fit(X, Y).predict(X) - exact).mean() < 0.04 * Y.std()


@pytest.mark.parametrize("kind", [VQR, QSVR])
def test_a_usual_number_of_shots_leaves_a_useful_model(kind):
    assert kind(shots=4096).fit(X[:90], Y[:90]).score(X[90:], Y[90:]) > 0.6


@pytest.mark.parametrize("kind", [VQR, QSVR])
def test_too_many_qubits_are_refused(kind):
    with pytest.raises(InputError, match="memory"):
        kind(n_qubits=50).fit(X, Y)


def test_outputs_are_not_confined_to_one_and_equal_rows_agree():
    found = VQR(reps=2).fit(X, 1000 * Y).predict(np.vstack([X, X]))
    assert np.ptp(found) > 1000
    np.testing.assert_array_equal(found[: len(X)], found[len(X) :])
