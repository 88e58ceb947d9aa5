"""The same circuits in Qiskit and PennyLane."""

import math

import pennylane as qml
from qiskit import QuantumCircuit


def angle_value(angle, x, w):
    values = x if angle.source == "x" else w
    return angle.scale * math.prod(values[i] - angle.shift for i in angle.indices)


def to_qiskit(circuit, x, w):
    result = QuantumCircuit(circuit.n_qubits)
    for name, qubits, angle in circuit.gates:
        getattr(result, name)(*([float(angle_value(angle, x, w))] if angle else []), *qubits)
    return result


def pennylane_expectation(circuit, label, x, w):
    gates = {"h": qml.Hadamard, "ry": qml.RY, "rz": qml.RZ, "rzz": qml.IsingZZ, "cx": qml.CNOT}

    @qml.qnode(qml.device("default.qubit", wires=circuit.n_qubits), interface="torch")
    def run():
        for name, qubits, angle in circuit.gates:
            gates[name](*([angle_value(angle, x, w)] if angle else []), wires=qubits)
        return qml.expval(qml.pauli.string_to_pauli_word(label[::-1]))

    return run()


def pennylane_head(n_qubits, depth, noise=None, entangled=True, interface="torch"):
    """The amine paper's circuit, written out gate by gate: a function of x and the weights."""

    def disturb(wire, error):
        qml.DepolarizingChannel(error, wire)
        qml.AmplitudeDamping(1 - math.exp(-noise.gate_time_s / noise.t1_s), wire)
        qml.PhaseDamping(1 - math.exp(-noise.gate_time_s / noise.t2_s), wire)

    def ry(angle, wire):
        qml.RY(angle, wire)
        if noise:
            disturb(wire, noise.one_qubit_error)

    device = qml.device("default.mixed" if noise else "default.qubit", wires=n_qubits)

    @qml.qnode(device, interface=interface, diff_method="backprop")
    def circuit(x, weight):
        for wire in range(n_qubits):
            ry(qml.math.arctan(x[..., wire]) + math.pi / 2, wire)
        for layer in range(depth):
            for wire in range(n_qubits):
                ry(weight[layer, wire], wire)
            for wire in range(n_qubits - 1) if entangled else ():
                qml.CNOT([wire, wire + 1])
                for touched in (wire, wire + 1) if noise else ():
                    disturb(touched, noise.two_qubit_error)
        return [qml.expval(qml.Z(wire)) for wire in range(n_qubits)]

    return lambda x, weight: sum(circuit(x, weight)) * (1 - 2 * noise.readout_error if noise else 1)
