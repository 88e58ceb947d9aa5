import numpy as np
import pennylane as qml
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit.circuit import library
from qiskit.quantum_info import Statevector

from qmolprop.quantum import (
    amplitude_encoding,
    angle_encoding,
    efficient_su2,
    from_pennylane,
    iqp_encoding,
    qcnn,
    real_amplitudes,
    statevector,
    strongly_entangling_layers,
    zz_feature_map,
)
from tests.oracles import to_qiskit


@pytest.mark.parametrize("entanglement", ["linear", "ring", "full"])
@pytest.mark.parametrize(("n", "reps"), [(2, 1), (6, 10), (13, 1)])
def test_library_matches_qiskits_circuits(n, reps, entanglement):
    rng = np.random.default_rng(n)
    x, w = rng.random((70 if n == 6 else 2, n)), rng.random(n * (reps + 1))
    options = {"reps": reps, "entanglement": entanglement.replace("ring", "circular")}
    theirs = library.zz_feature_map(n, **options).assign_parameters(x[1])
    theirs.compose(library.real_amplitudes(n, **options).assign_parameters(w), inplace=True)
    circuit = zz_feature_map(n, reps, entanglement) + real_amplitudes(n, reps, entanglement)
    overlap = np.vdot(statevector(circuit, x, w)[1], Statevector(theirs).data)
    assert abs(overlap) == pytest.approx(1, abs=1e-11)


@pytest.mark.parametrize("n", [1, 3, 6, 9])
def test_qcnn_with_angle_encoding_matches_qiskit(n):
    layers, kept = qcnn(n)
    circuit, rng = angle_encoding(n, reps=2) + layers, np.random.default_rng(0)
    x, w = rng.random((3, n)), rng.random(circuit.n_weights)
    expected = Statevector(to_qiskit(circuit, x[2], w)).data
    np.testing.assert_allclose(statevector(circuit, x, w)[2], expected, atol=1e-10)
    assert len(kept) == min(n, 2)


def test_qcnn_shares_weights_and_its_twin_has_no_two_qubit_gate():
    layers, _ = qcnn(6, reps=1)
    assert layers.n_weights < sum(gate.name == "ry" for gate in layers.gates)
    twin = zz_feature_map(6, 2, "none") + qcnn(6, 1, "none")[0] + real_amplitudes(6, 2, "none")
    assert {len(gate.qubits) for gate in twin.gates} == {1}


def test_efficient_su2_on_a_coupling_map_is_qiskits():
    w = np.random.default_rng(0).random(24)
    for options in ({}, {"entanglement": [(0, 3), (2, 1)]}):
        expected = Statevector(library.efficient_su2(4, reps=2, **options).assign_parameters(w))
        found = statevector(efficient_su2(4, 2, **options), [[]], w)[0]
        np.testing.assert_allclose(found, expected.data, atol=1e-12)


def test_iqp_and_strongly_entangling_layers_are_pennylanes():
    @qml.qnode(qml.device("default.qubit", 4))
    def theirs(x, w):
        qml.IQPEmbedding(x, range(4), n_repeats=2)
        qml.StronglyEntanglingLayers(w, range(4))
        return qml.state()

    rng = np.random.default_rng(0)
    x, w = rng.random(4), rng.random((4, 4, 3))
    expected = theirs(x, w).reshape([2] * 4).T.ravel()
    for circuit in (
        iqp_encoding(4, 2) + strongly_entangling_layers(4, 4),
        from_pennylane(theirs, x, w),
    ):
        np.testing.assert_allclose(statevector(circuit, [x], w.ravel())[0], expected, atol=1e-12)


@given(st.integers(1, 5), st.integers(0, 1000))
def test_amplitude_encoding_gives_the_normalised_row(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(-3, 4, (4, rng.integers(1, 2**n + 1))).astype(float)
    x[:, -1] += 0.5
    expected = np.pad(x, ((0, 0), (0, 2**n - x.shape[1]))) / np.linalg.norm(x, axis=1)[:, None]
    np.testing.assert_allclose(
        statevector(amplitude_encoding(n, x.shape[1]), x), expected, atol=1e-9
    )
