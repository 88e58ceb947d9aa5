import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from qmolprop import InputError
from qmolprop.nn import QuantumHead, QuantumLayer
from qmolprop.quantum import (
    Circuit,
    NoiseModel,
    NoisyDevice,
    angle_encoding,
    density,
    efficient_su2,
    expectation,
    fidelity_kernel,
    real_amplitudes,
    w,
    zz_feature_map,
)
from qmolprop.quantum.density import DensitySimulation
from qmolprop.quantum.ladder.sweep import Sweep, window
from qmolprop.quantum.ladder.z_sum import encoding_angles
from qmolprop.quantum.observables import pauli, z_sum
from tests.oracles import qiskit_noisy_values, random_circuit, random_labels

HARSH = NoiseModel(0.01, 0.03, 0.05, t1_s=5e-6, t2_s=8e-6, gate_time_s=1e-7)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 5))
def test_both_noisy_simulators_match_qiskits_density_matrix(seed, n):
    rng = np.random.default_rng(seed)
    circuit = random_circuit(rng, n, 12, reach=2)
    circuit = (
        zz_feature_map(min(n, 3), 1) + circuit + real_amplitudes(n, 1) if seed % 2 else circuit
    )
    labels = [*random_labels(rng, n), pauli(n, "Z", [n // 2])]
    x, w = rng.normal(size=(2, 3)), rng.normal(size=circuit.n_weights)
    expected = qiskit_noisy_values(circuit, labels, x[1], w, HARSH)
    for kind in (DensitySimulation, Sweep):
        found = kind(circuit, torch.tensor(x), HARSH).expectations(torch.tensor(w), labels)
        np.testing.assert_allclose(found[1], expected, atol=1e-10)


@pytest.mark.parametrize("noise", [None, HARSH])
@pytest.mark.parametrize("seed", range(4))
def test_parameter_shifts_give_the_exact_gradient(seed, noise, monkeypatch):
    monkeypatch.setattr(density, "_VALUES_PER_PASS", 2 * 4**3)
    rng = np.random.default_rng(seed)
    circuit, labels = random_circuit(rng, 3, 15), random_labels(rng, 3)
    inputs = [torch.tensor(rng.normal(size=size), requires_grad=True) for size in ((3, 3), 3)]
    slopes = torch.rand(3, 3, dtype=torch.float64)
    exact = torch.autograd.grad(expectation(circuit, labels, *inputs, noise=noise), inputs, slopes)
    measured = expectation(circuit, labels, *inputs, noise=noise, shots=10**15, seed=0)
    torch.testing.assert_close(
        torch.autograd.grad(measured, inputs, slopes), exact, atol=1e-5, rtol=0
    )


def test_a_gradient_from_one_shot_is_as_coarse_as_that():
    def gradient(seed):
        weights = torch.tensor([1.0], requires_grad=True)
        expectation(
            Circuit(1, [("ry", 0, w[0])]), "Z", [[]], weights, shots=1, seed=seed
        ).backward()
        return weights.grad.item()

    found = [gradient(seed) for seed in range(200)]
    assert set(found) == {-1, 0, 1}
    assert np.mean(found) == pytest.approx(-np.sin(1), abs=0.08)


def test_a_shallow_circuit_takes_the_sweep_at_any_width():
    head, x = QuantumHead(120, 2, "ibm_fez").double(), torch.randn(3, 120, dtype=torch.float64)
    layer = QuantumLayer(head.circuit, z_sum(120), noise="ibm_fez").double()
    layer.weight.data = head.weight.detach().flatten()
    torch.testing.assert_close(layer(encoding_angles(x))[:, 0], head(x))
    other = QuantumLayer(
        angle_encoding(60) + efficient_su2(60, 2), [pauli(60, "X", [7, 8])], noise=HARSH
    )
    other(torch.rand(4, 60)).sum().backward()
    assert 0 < other.weight.grad.abs().gt(1e-7).sum() < 100  # its light cone alone
    with pytest.raises(InputError, match="memory"):
        expectation(zz_feature_map(40, 1, "full"), "Z" * 40, np.ones((1, 40)), noise=HARSH)


def test_a_noisy_kernel_is_how_often_the_joined_circuit_reads_zero():
    circuit, (a, b) = zz_feature_map(2, 1), np.random.default_rng(0).random((2, 1, 2))
    joined = circuit.substitute(a[0]) + circuit.substitute(b[0]).inverse()
    expected = qiskit_noisy_values(joined, ["II", "IZ", "ZI", "ZZ"], [], [], HARSH).mean()
    assert fidelity_kernel(a, b, 1, noise=HARSH).item() == pytest.approx(expected)
    with NoisyDevice(HARSH, shots=10**12):
        assert fidelity_kernel(a, b, 1).item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("entanglement", ["linear", "reverse_linear"])
def test_the_sweep_runs_from_either_end(entanglement):
    circuit = angle_encoding(5) + efficient_su2(5, 1, entanglement)
    x, weights, labels = torch.rand(2, 5), torch.rand(circuit.n_weights), ["XYIIZ", "IIIZI"]
    swept, whole = (kind(circuit, x, HARSH) for kind in (Sweep, DensitySimulation))
    assert window(circuit) == 2
    torch.testing.assert_close(
        swept.expectations(weights, labels), whole.expectations(weights, labels)
    )
