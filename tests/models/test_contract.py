"""What every model has to do."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.utils.estimator_checks import parametrize_with_checks

import qmolprop
from qmolprop.models import (
    MLP,
    QCNN,
    QNN,
    QRF,
    QSVR,
    SVR,
    VQR,
    GradientBoosting,
    Hybrid,
    RandomForest,
)

X, Y = make_friedman1(500, n_features=6, noise=0.5, random_state=3)
SMALL = {"n_qubits": 2, "reps": 2, "max_iter": 15}


@parametrize_with_checks(
    [
        VQR(**SMALL),
        QNN(**SMALL),
        QCNN(**SMALL | {"n_qubits": 3}),
        QRF(n_estimators=2, **SMALL),
        QSVR(),
        SVR(),
        RandomForest(n_estimators=4),
        GradientBoosting(max_iter=20),
        MLP((16,), epochs=10, learning_rate=0.03),
        Hybrid(MLP((16,), epochs=15, learning_rate=0.03), depth=2),
    ],
    expected_failed_checks=lambda model: (
        {
            "check_methods_subset_invariance": "single precision",
            "check_methods_sample_order_invariance": "single precision",
        }
        if isinstance(model, MLP | Hybrid)
        else {}
    ),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "model", [VQR, QSVR, QNN, QCNN, QRF, SVR, RandomForest, GradientBoosting, MLP, Hybrid]
)
def test_learns_with_no_arguments_whatever_the_units(model):
    features, targets = X * [1, 1e4, 1e-3, 1, 1, 1] + 50, Y * 1e3 - 7
    assert model().fit(features[:250], targets[:250]).score(features[250:], targets[250:]) > 0.7


def test_saved_estimators_predict_the_same_in_a_new_process(tmp_path):
    models = [
        VQR(**SMALL, shots=50),
        QSVR(kernel="projected"),
        Hybrid(MLP(epochs=1), noise=qmolprop.quantum.NoiseModel(0.1)),
    ]
    np.save(tmp_path / "x.npy", X)
    for number, model in enumerate(models):
        qmolprop.save(model.fit(X[:50], Y[:50]), tmp_path / str(number))
    script = (
        "import numpy as np, qmolprop\n"
        "np.save('y', [qmolprop.load(name).predict(np.load('x.npy')) for name in '012'])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npy"), [m.predict(X) for m in models], rtol=1e-5
    )
