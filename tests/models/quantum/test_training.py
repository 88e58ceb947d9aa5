import numpy as np
import pytest
from sklearn.datasets import make_friedman1

import qmolprop
from qmolprop.models import MKL, MLP, QCNN, QNN, QRF, QSVR, VQR, AdaptiveVQR, Conformal, Hybrid
from qmolprop.quantum import NoiseModel, NoisyDevice

X, Y = make_friedman1(700, n_features=6, random_state=1)
HARSH = NoiseModel(0.01, 0.05, 0.1)
SMALL = {"n_qubits": 3, "reps": 2, "max_iter": 30}


def error(model, n_rows=200):
    return np.abs(model.fit(X[:n_rows], Y[:n_rows]).predict(X[300:]) - Y[300:]).mean()


def test_a_fit_for_a_thousand_shots_does_not_amplify_them():
    assert error(model := VQR(shots=1000), 300) < 1.5
    assert np.abs(model.predict(X) - model.predict(X)).mean() > 0.1  # each call draws anew


def test_intervals_cover_with_shots():
    model = Conformal(VQR(**SMALL, shots=100)).fit(X[:200], Y[:200])
    assert np.mean(np.abs(model.predict(X[300:]) - Y[300:]) <= model.half_width_) > 0.84


@pytest.mark.parametrize(
    "build",
    [
        lambda **noise: VQR(**SMALL, **noise),
        lambda **noise: QNN(**SMALL, **noise),
        lambda **noise: QCNN(**SMALL, **noise),
        lambda **noise: QRF(**SMALL, n_estimators=2, **noise),
        lambda **noise: AdaptiveVQR(3, max_gates=2, **noise),
        lambda **noise: QSVR(3, **noise),
        lambda **noise: Hybrid(MLP((8,), epochs=15, learning_rate=0.03), n_qubits=3, **noise),
    ],
    ids=["vqr", "qnn", "qcnn", "qrf", "adapt", "qsvr", "hybrid"],
)
def test_training_under_noise_beats_meeting_it_afterwards(build):
    ideal, trained = build().fit(X[:200], Y[:200]), error(build(noise=HARSH))
    with NoisyDevice(HARSH):
        assert error(build()) == pytest.approx(trained, rel=1e-3)
        assert trained < np.abs(ideal.predict(X[300:]) - Y[300:]).mean()


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "adam"},
        {"optimizer": "adam", "shots": 500, "max_iter": 40},
        {"gradient": "parameter-shift", "noise": "ibm_fez", "max_iter": 15, "n_qubits": 2},
        {"optimizer": "spsa", "shots": 500, "max_iter": 200},
        {"optimizer": "cobyla", "shots": 5000},
    ],
    ids=str,
)
def test_each_way_of_training_learns(options):
    model = VQR(**SMALL | options)
    assert error(model) < 0.7 * np.abs(Y - np.median(Y)).mean()
    assert len(model.loss_history_) == model.n_iter_
    if "shots" not in options:  # their noise is larger than the fall
        assert model.loss_history_[-5:].mean() < model.loss_history_[0]


@pytest.mark.parametrize(
    "model",
    [
        Hybrid(MLP((8,), epochs=15, learning_rate=0.03), n_qubits=2, depth=1),
        MKL(4),
        QSVR(4),
        QSVR(4, kernel="projected"),
    ],
    ids=str,
)
def test_hybrids_and_kernels_do_not_amplify_their_shots(model):
    exact = error(model)
    assert error(model.set_params(shots=200)) < exact + 1  # the median's is 3.9
    assert not np.array_equal(model.predict(X[:9]), model.predict(X[:9]))


def test_a_mitigated_device_is_measured_in_training():
    with NoisyDevice("ibm_fez", shots=100, mitigation="readout") as device:
        VQR(2, reps=1, max_iter=5).fit(X[:50], Y[:50])
    assert device.shots_used == 100 * (5 * 2 * 32 + 50) + 2 * 2000


def test_initial_weights_and_warm_starts_go_on_from_there():
    first = VQR(**SMALL, warm_start=True).fit(X, Y)
    weights, history = first.weights_, first.loss_history_
    assert history.min() == pytest.approx(np.mean((first.predict(X) - Y) ** 2), rel=0.05)
    for later in (VQR(**SMALL, initial_weights=weights).fit(X, Y), first.fit(X, Y)):
        assert later.loss_history_[0] == pytest.approx(history.min(), rel=1e-4)
        assert later.loss_history_[-1] < history.min()


def test_the_export_of_a_noisy_model_says_that_it_is_ideal():
    for model in (VQR(**SMALL, noise=HARSH), Hybrid(MLP((4,), epochs=1), noise="ibm_fez")):
        exported = qmolprop.export(model.fit(X[:30], Y[:30]))["model"]
        for text in (exported.to_qasm3(), exported.pennylane_source(), exported.draw()):
            assert "This is the ideal circuit" in text
