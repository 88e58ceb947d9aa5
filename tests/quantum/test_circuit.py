import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit.quantum_info import Operator

from qmolprop import InputError
from qmolprop.quantum import (
    GATES,
    Circuit,
    Gate,
    angle_encoding,
    real_amplitudes,
    statevector,
    w,
    x,
)
from qmolprop.quantum.gates import decompose
from tests.oracles import random_circuit, to_qiskit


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


@pytest.mark.parametrize("name", GATES)
def test_each_gate_its_decomposition_and_its_inverse_are_qiskits(name):
    kind = GATES[name]
    circuit = Circuit(3, [(name, (2, 0, 1)[: kind.n_qubits], w[0] if kind.has_angle else None)])

    def matrix(each):
        return Operator(to_qiskit(each, [], [0.7])).data

    np.testing.assert_allclose(matrix(circuit.inverse()) @ matrix(circuit), np.eye(8), atol=1e-12)
    parts = decompose(circuit.gates[0]) or circuit.gates
    np.testing.assert_allclose(matrix(Circuit(3, parts)), matrix(circuit), atol=1e-12)
    start = Circuit(3, [(turn, q, q + 0.4) for turn in ("ry", "rz") for q in range(3)])
    found = statevector(start + circuit, [[]], [0.7][: circuit.n_weights])[0]
    np.testing.assert_allclose(found, matrix(start + circuit)[:, 0], atol=1e-12)


def test_adding_circuits_shares_features_and_no_weights():
    layer = Circuit(1, [("ry", 0, x[0] * w[0] + w[1])])
    assert repr((layer + layer).angles) == "[x[0]*w[0]+w[1], x[0]*w[2]+w[3]]"
    assert layer.compose(layer).n_weights == 2
    assert (layer + real_amplitudes(1, 0, first_weight=2)).n_weights == 3


@given(st.integers(0, 1000))
def test_a_twin_keeps_every_angle_and_a_circuit_survives_as_data(seed):
    circuit = random_circuit(np.random.default_rng(seed), 4)
    twin = circuit.unentangled()
    assert {len(gate.qubits) for gate in twin.gates} == {1}
    assert set(twin.angles) - {None} == set(circuit.angles) - {None}
    assert Circuit.from_data(**circuit.to_data()) == circuit == pickle.loads(pickle.dumps(circuit))


@pytest.mark.parametrize(
    "gate",
    [("rq", 0), ("ry", 0), ("h", 0, 1.0), ("cx", (0, 0)), ("ry", 0, "a"), ("rx", 0, np.nan), "h"],
)
def test_a_mistaken_gate_is_refused(gate):
    with pytest.raises(InputError, match=r"not a gate|no angle"):
        Circuit(2, [gate])


def test_a_figure_fits_a_page_and_labels_every_gate(tmp_path):
    circuit = random_circuit(np.random.default_rng(0), 3, 120)
    figure = circuit.figure(tmp_path / "circuit.pdf")
    assert figure.get_figwidth() < 8
    assert len(figure.axes[0].texts) > sum(angle is not None for angle in circuit.angles) * 2
    assert (tmp_path / "circuit.pdf").read_bytes().startswith(b"%PDF")
