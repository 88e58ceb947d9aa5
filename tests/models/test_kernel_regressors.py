import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import KernelCenterer

from qmolprop.models import MKL, Linear, Stack
from qmolprop.models.classical.kernel_ridge import KernelRidge

X, Y = make_friedman1(400, n_features=6, noise=0.3, random_state=1)


def error(model, X=X, y=Y):
    return np.abs(model.fit(X[:250], y[:250]).predict(X[250:]) - y[250:]).mean()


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
