import pickle
import runpy

import numpy as np
import pennylane as qml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit import Gate, Parameter, ParameterVector, library
from qiskit.circuit.random import random_circuit as random_qiskit_circuit
from qiskit.quantum_info import SparsePauliOp, Statevector, random_clifford, random_unitary

from qmolprop import InputError
from qmolprop.quantum import (
    Circuit,
    amplitude_encoding,
    angle_encoding,
    angles,
    expectation,
    from_pennylane,
    from_qasm,
    from_qiskit,
    statevector,
    to_qasm3,
    to_qiskit,
    w,
    x,
)
from qmolprop.quantum.interop.exported import ExportedCircuit
from tests.oracles import random_circuit


def assert_same_state(ours, theirs, x=(), w=()):
    np.testing.assert_allclose(statevector(ours, [x], w)[0], Statevector(theirs).data, atol=1e-9)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_qiskits_random_circuits(seed, n):
    theirs = random_qiskit_circuit(n, 4, seed=seed)
    assert_same_state(from_qiskit(theirs), theirs)


def test_features_are_as_listed_and_weights_in_qiskits_order():
    data, theta, other = ParameterVector("data", 2), ParameterVector("θ", 12), Parameter("S")
    theirs = library.efficient_su2(3, reps=1).assign_parameters(theta)
    theirs.cu(data[1] * other, data[0].sin(), 2**other, abs(theta[3]) / 3, 2, 0)
    theirs.append(library.PauliEvolutionGate(SparsePauliOp("XYZ"), data[0] ** 2), [0, 1, 2])
    theirs.append(library.RYGate(other).control(2, ctrl_state=1, annotated=True), [1, 2, 0])
    theirs.unitary(random_unitary(4, seed=0), [2, 1])
    theirs.append(random_clifford(2, seed=0), [0, 2])
    x, w = np.array([0.3, 1.2]), np.linspace(-1, 1, 13)
    bound = theirs.assign_parameters({data: x[::-1], other: w[0], theta: w[1:]})
    ours = from_qiskit(theirs.measure_all(inplace=False), features=[data[1], "data[0]"])
    assert Statevector(statevector(ours, [x], w)[0].numpy()).equiv(Statevector(bound))
    assert from_qiskit(theirs, data) == from_qiskit(theirs, [data]) == from_qiskit(theirs, "data")


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(1, 4))
def test_export_then_import_gives_the_same_circuit(seed, n):
    rng = np.random.default_rng(seed)
    circuit, x, w = random_circuit(rng, n, has_functions=seed % 2), *rng.normal(size=(2, 3))
    returned = [from_qiskit(to_qiskit(circuit))]
    returned += [] if seed % 2 else [from_qasm(to_qasm3(circuit))]  # its parser has no functions
    for back in returned:
        assert [gate[:2] for gate in back.gates] == [gate[:2] for gate in circuit.gates]
        np.testing.assert_allclose(
            statevector(back, [x], w), statevector(circuit, [x], w), atol=1e-9
        )
    back = from_pennylane(ExportedCircuit(circuit, w, {}).to_pennylane(), 3)
    np.testing.assert_allclose(statevector(back, [x]), statevector(circuit, [x], w), atol=1e-9)


def test_openqasm_2_and_more_than_ten_inputs(tmp_path):
    theirs = random_qiskit_circuit(3, 4, max_operands=2, seed=1)
    (path := tmp_path / "a.qasm").write_text(qasm2.dumps(theirs))
    assert Statevector(statevector(from_qasm(path), [[]])[0].numpy()).equiv(theirs)
    x, circuit = np.arange(12) / 7, angle_encoding(12)
    assert_same_state(circuit, qasm3.loads(to_qasm3(circuit)).assign_parameters(x), x)
    assert from_qasm(qasm3.dumps(to_qiskit(circuit))) == circuit


def test_pennylane_takes_a_batch_as_rows(tmp_path):
    rng = np.random.default_rng(0)
    circuit, x, w = random_circuit(rng, 3), rng.random((3, 3)), rng.random(3)
    exported = ExportedCircuit(circuit, w, {"XIZ": 2.0, "III": 1.0})
    (tmp_path / "a.py").write_text(exported.pennylane_source())
    expected = expectation(circuit, exported.observable, x, w)[:, 0]
    for qnode in (exported.to_pennylane(), runpy.run_path(tmp_path / "a.py")["circuit"]):
        np.testing.assert_allclose(qnode(x), expected, atol=1e-10)
        assert qnode(x[1].tolist()) == pytest.approx(expected[1])


def test_pennylanes_templates_and_modifiers():
    @qml.qnode(qml.device("default.qubit", wires=["a", "b", "c"]))
    def theirs(x, w):
        qml.AngleEmbedding(np.pi * x, wires=["a", "b"], rotation="Y")
        qml.BasicEntanglerLayers(w, wires=["a", "b", "c"])
        qml.adjoint(qml.Rot)(w[0, 0], qml.math.sin(x[0]), 0.3, wires="c")
        qml.ctrl(qml.IsingXY, "a")(w[1, 2] * x[1], wires=["c", "b"])
        qml.SingleExcitation(w[0, 1], wires=["a", "c"])
        return qml.state()

    x, w = np.array([0.2, 0.9]), np.arange(6).reshape(2, 3) / 5
    found = statevector(from_pennylane(theirs, 2, (2, 3)), [x], w.ravel())[0]
    np.testing.assert_allclose(found, theirs(x, w).reshape(2, 2, 2).T.ravel(), atol=1e-10)


def qiskit_with(*steps):
    circuit = QuantumCircuit(1, 1)
    for name, *arguments in steps:
        getattr(circuit, name)(*arguments)
    return from_qiskit(circuit)


@pytest.mark.parametrize(
    ("attempt", "name"),
    [
        (lambda: qiskit_with(("reset", 0)), "reset"),
        (lambda: qiskit_with(("measure", 0, 0), ("h", 0)), "measure"),
        (lambda: qiskit_with(("append", Gate("secret", 1, []), [0])), "secret"),
        (lambda: qiskit_with(("delay", 10, 0)), "delay"),
        (lambda: from_qiskit(QuantumCircuit(1), ["phi"]), "phi"),
        (lambda: from_qasm("OPENQASM 3.0; qubit q; wobble q;"), "wobble"),
        (lambda: from_qasm("missing.qasm"), "missing.qasm"),
        (lambda: from_pennylane(lambda x: qml.BitFlip(0.1, 0), 1), "BitFlip"),
        (lambda: from_pennylane(lambda x: qml.measure(0), 1), "MidMeasure"),
        (lambda: from_pennylane(lambda x: qml.RY(x[0] if x[0] > 0 else 0, 0), 1), "formulas"),
        (lambda: from_pennylane(lambda x: qml.AmplitudeEmbedding(x, 0), 2), "amplitude_encoding"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(attempt, name):
    with pytest.raises(InputError, match=name):
        attempt()


def test_openqasm_3_keeps_the_order_of_arguments_and_of_numbered_weights():
    head = 'OPENQASM 3.0; include "stdgates.inc"; input float w10; input float w2; qubit[1] q;'
    found = from_qasm(head + "gate g(t, p) r { rx(t) r; p(2 * p) r; } g(w2, w10) q[0];")
    expected = Circuit(1, [("rx", 0, angles.w[0]), ("p", 0, 2 * angles.w[1])])
    np.testing.assert_allclose(*(statevector(c, [[]], [0.3, 0.8]) for c in (found, expected)))


def test_whole_powers_and_quotients_survive_openqasm():
    circuit = Circuit(1, [("ry", 0, angles.x[0] ** 2 / angles.w[0])])
    back = from_qasm(to_qasm3(from_qasm(to_qasm3(circuit))))
    np.testing.assert_allclose(*(statevector(c, [[0.7]], [0.3]) for c in (back, circuit)))


def test_a_qnodes_inserted_noise_is_refused():
    @qml.qnode(qml.device("default.mixed", wires=1))
    def node(x):
        qml.RY(x[0], 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(InputError, match="transforms"):
        from_pennylane(qml.noise.insert(node, qml.DepolarizingChannel, 0.3, position="all"), 1)


@pytest.mark.parametrize(
    "circuit",
    [
        Circuit(
            2, [("ry", 0, np.arctan(x[2]) * w[1] + 1), ("crz", (0, 1), (1 + x[0] ** 2) ** 0.3)]
        ),
        amplitude_encoding(2),
    ],
)
def test_functions_powers_and_unused_inputs_come_back_from_openqasm(circuit):
    back, rng = from_qasm(to_qasm3(circuit)), np.random.default_rng(0)
    inputs = rng.normal(size=(5, circuit.n_features)), rng.normal(size=circuit.n_weights)
    np.testing.assert_allclose(statevector(back, *inputs), statevector(circuit, *inputs), atol=1e-9)


def test_an_unused_element_of_qiskits_vector_keeps_its_place():
    circuit = Circuit(1, [("ry", 0, x[0]), ("rx", 0, x[2])])
    assert from_qiskit(to_qiskit(circuit)) == circuit


def test_an_angle_of_thousands_of_terms():
    first, second = (Circuit(1, [("ry", 0, sum(x[i] * i for i in range(3000)))]) for _ in "12")
    assert pickle.loads(pickle.dumps(first)) == second
    assert pickle.loads(pickle.dumps(first.angles)) == second.angles


@pytest.mark.parametrize(
    "operation",
    [
        lambda a: qml.ctrl(qml.RX(a, 2), [0, 1]),
        lambda a: qml.ctrl(qml.RY(a, 0), [2, 1], control_values=[0, 1]),
        lambda a: qml.ctrl(qml.PhaseShift(a, 1), [0, 2]),
        lambda a: qml.ApproxTimeEvolution(0.3 * qml.Z(0) @ qml.Y(1) + qml.X(2), a, 1),
    ],
)
def test_pennylanes_rotations_about_commuting_strings(operation):
    def function(x):
        for wire in range(3):
            qml.RY(0.4 + wire, wire)
        operation(x[0])

    expected = qml.matrix(function, wire_order=[2, 1, 0])([0.7])[:, 0]
    found = statevector(from_pennylane(function, 1), [[0.7]])[0]
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_pennylane_operation_that_needs_complex_angles_is_refused_by_name():
    def function(x):
        qml.evolve(qml.X(0), x[0])

    with pytest.raises(InputError, match=r"qml\.evolve\(qml\.X"):
        from_pennylane(function, 1)


def test_an_angle_whose_terms_cancel():
    a, b, c = map(Parameter, "abc")
    given = QuantumCircuit(1)
    for angle in (a + 0 * b + 0 * c, b + (c - c) + (a - a), 1 / (-a * c), (a - a) * b + c):
        given.ry(angle, 0)
    expected = Statevector(given.assign_parameters([0.3, 1.1, -0.7])).data
    np.testing.assert_allclose(statevector(from_qiskit(given), [[]], [0.3, 1.1, -0.7])[0], expected)


@pytest.mark.parametrize(
    ("line", "reason"),
    [("ry(1/2*x0) q[0];", "1 / 2 is a division"), ("for int i in [0:1] { h q[i]; }", "'for' loop")],
)
def test_openqasm_that_would_surprise_is_refused(line, reason):
    with pytest.raises(InputError, match=reason):
        from_qasm(f'OPENQASM 3; include "stdgates.inc"; input float x0; qubit[2] q; {line}')


def test_every_route_gives_the_features_the_same_places():
    given, vector = QuantumCircuit(1), ParameterVector("x", 3)
    given.ry(vector[0], 0)
    given.rx(vector[2], 0)
    routes = [from_qiskit(given, named) for named in (None, "x", vector, [vector])]
    assert {*routes, from_qasm(qasm3.dumps(given))} == {
        Circuit(1, [("ry", 0, x[0]), ("rx", 0, x[2])])
    }


def test_an_angle_with_a_narrow_domain():
    given = QuantumCircuit(1)
    given.ry((4 * Parameter("x0")).arcsin(), 0)
    assert from_qiskit(given).angles == [np.arcsin(4 * x[0])]
