import numpy as np
import pytest
import torch
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector, partial_trace
from qiskit_machine_learning.kernels import FidelityStatevectorKernel

from qmolprop import InputError
from qmolprop.quantum import fidelity_kernel, projected_kernel

X, Y = np.split(np.random.default_rng(0).uniform(-2, 4, (9, 4)), [5])


@pytest.mark.parametrize("reps", [1, 2, 10])
def test_fidelity_kernel_matches_qiskit(reps):
    theirs = FidelityStatevectorKernel(
        feature_map=zz_feature_map(4, reps, "linear"), enforce_psd=False
    )
    np.testing.assert_allclose(fidelity_kernel(X, reps=reps), theirs.evaluate(X), atol=1e-10)
    np.testing.assert_allclose(fidelity_kernel(X, Y, reps), theirs.evaluate(X, Y), atol=1e-10)


def test_projected_kernel_matches_reduced_states():
    def reduced(row):
        state = Statevector(zz_feature_map(4, 2, "linear").assign_parameters(row))
        return np.array(
            [partial_trace(state, [k for k in range(4) if k != q]).data for q in range(4)]
        )

    expected = [[np.exp(-0.7 * np.sum(abs(reduced(x) - reduced(y)) ** 2)) for y in Y] for x in X]
    np.testing.assert_allclose(projected_kernel(X, Y, gamma=0.7), expected, atol=1e-10)


@pytest.mark.parametrize("kernel", [fidelity_kernel, projected_kernel])
def test_kernels_are_differentiable(kernel):
    assert torch.autograd.gradcheck(
        lambda x: kernel(x, Y[:2]), torch.tensor(X[:2], requires_grad=True)
    )


def test_a_kernel_from_shots_is_symmetric_and_close():
    sampled = fidelity_kernel(X, shots=4000, seed=0)
    np.testing.assert_array_equal(sampled, sampled.T)
    assert 0 < np.abs(sampled - fidelity_kernel(X)).max() < 0.03


def test_too_large_a_matrix_is_refused():
    with pytest.raises(InputError, match="kernel matrix"):
        fidelity_kernel(np.zeros((10**6, 2)))
