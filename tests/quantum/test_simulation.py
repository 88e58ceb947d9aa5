import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qiskit.circuit import library
from qiskit.quantum_info import Pauli, Statevector

from qmolprop import InputError
from qmolprop.quantum import (
    Angle,
    Circuit,
    Gate,
    angle_encoding,
    expectation,
    qcnn,
    real_amplitudes,
    statevector,
    zz_feature_map,
)
from qmolprop.quantum.circuit import GATES
from tests.oracles import pennylane_expectation, to_qiskit


def random_circuit(rng, n):
    gates = []
    for name in rng.choice([name for name in GATES if GATES[name][0] <= n], 25):
        width, has_angle = GATES[name]
        indices = tuple(rng.integers(3, size=rng.integers(1, 3)).tolist())
        angle = Angle(str(rng.choice(["x", "w"])), indices, rng.normal(), rng.normal())
        gates.append(
            Gate(
                str(name), tuple(rng.permutation(n)[:width].tolist()), angle if has_angle else None
            )
        )
    closing = (Gate("ry", (0,), Angle("x", (2,))), Gate("ry", (0,), Angle("w", (2,))))
    return Circuit(n, (*gates, *closing))


@given(st.integers(0, 10**6), st.integers(1, 7), st.sampled_from([2, 140]))
def test_random_circuits_match_qiskit(seed, n, n_rows):
    rng = np.random.default_rng(seed)
    circuit, x, w = random_circuit(rng, n), rng.normal(size=(n_rows, 3)), rng.normal(size=3)
    labels = ["".join(rng.choice(list("IXYZ"), n)) for _ in range(4)]
    states, values = statevector(circuit, x, w), expectation(circuit, labels, x, w)
    for row in (0, -1):
        expected = Statevector(to_qiskit(circuit, x[row], w))
        np.testing.assert_allclose(states[row], expected.data, atol=1e-10)
        wanted = [expected.expectation_value(Pauli(label)).real for label in labels]
        np.testing.assert_allclose(values[row], wanted, atol=1e-10)


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([1, 20]))
def test_gradients_match_pennylane(seed, n, n_rows):
    rng = np.random.default_rng(seed)
    circuit, label = random_circuit(rng, n), "".join(rng.choice(list("XYZ"), n))
    x = torch.tensor(rng.normal(size=(n_rows, 3)), requires_grad=True)
    w = torch.tensor(rng.normal(size=3), requires_grad=True)
    ours = expectation(circuit, [label], x, w)[0, 0]
    theirs = pennylane_expectation(circuit, label, x[0], w)
    for a, b in zip(
        torch.autograd.grad(ours, (x, w)), torch.autograd.grad(theirs, (x, w)), strict=True
    ):
        np.testing.assert_allclose(a, b, atol=1e-10)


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


def test_shots_are_seeded_and_binomial():
    x = np.ones((4000, 1))
    first, again, other = (
        expectation(angle_encoding(1), ["Z"], x, shots=100, seed=s) for s in (1, 1, 2)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert first.mean() == pytest.approx(np.cos(1), abs=0.005)
    assert first.std() == pytest.approx(np.sin(1) / 10, rel=0.05)


@pytest.mark.parametrize(("n", "n_rows"), [(60, 1), (26, 100_000)])
def test_too_large_a_circuit_is_refused(n, n_rows):
    with pytest.raises(InputError, match="memory"):
        statevector(angle_encoding(n), np.zeros((n_rows, n)))


def test_bad_gates_and_shapes_are_refused():
    with pytest.raises(InputError, match="not a gate"):
        Circuit(2, (Gate("cx", (0, 2)),))
    with pytest.raises(InputError, match="2 features"):
        statevector(angle_encoding(2), [[1.0]])
    with pytest.raises(InputError, match="finite"):
        statevector(angle_encoding(1), [[np.nan]])


def test_drawing():
    circuit = angle_encoding(3) + Circuit(3, (Gate("cx", (2, 0)),))
    assert circuit.draw().splitlines() == ["q0: ─RY(x0)─X─", "q1: ─RY(x1)─┼─", "q2: ─RY(x2)─●─"]
