"""The same circuits in Qiskit and PennyLane."""

import math

import numpy as np
import pennylane as qml
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Pauli, Statevector
from qiskit_aer.noise import amplitude_damping_error, depolarizing_error, phase_damping_error

from qmolprop.quantum import GATES, Circuit, w, x
from qmolprop.quantum.gates import on_two_qubits


def random_circuit(rng, n, n_gates=25, reach=None, has_functions=True):
    """Any gates, on three features and three weights. `reach` keeps a gate's qubits that close."""
    gates = [("ry", qubit, x[qubit % 3] + w[qubit % 3]) for qubit in range(n)]
    for name in rng.choice([name for name in GATES if GATES[name].n_qubits <= n], n_gates):
        kind, (i, j), a = GATES[name], rng.integers(3, size=2), rng.normal()
        angles = [a, x[i], w[i], a * w[i] - w[j], x[i] * w[j] + a, (math.pi - x[i]) * x[j] / 2]
        angles += [np.sin(w[i]) * np.arctan(x[j]), x[i] ** 2] * has_functions
        span = min(n, max(reach or n, kind.n_qubits))
        qubits = rng.integers(n - span + 1) + rng.permutation(span)[: kind.n_qubits]
        gates.append(
            (str(name), qubits, angles[rng.integers(len(angles))] if kind.has_angle else None)
        )
    return Circuit(n, [*gates, ("rz", 0, x[2] * w[2] + x[1] * w[1])], 0.3 * w[0])


def random_labels(rng, n, count=3):
    return [
        "X" + "".join(rng.choice(list("IXYZ"), n - 1)),
        *("".join(rng.choice(list("XYZ"), n)) for _ in range(count - 1)),
    ]


def angle_value(angle, features, weights):
    """Python's own reading of the angle's text."""
    return eval(repr(angle), vars(np) | {"x": features, "w": weights})


def to_qiskit(circuit, features, weights):
    phase = angle_value(circuit.global_phase, features, weights)
    result = QuantumCircuit(circuit.n_qubits, global_phase=float(phase))
    for name, qubits, angle in circuit.gates:
        values = [] if angle is None else [float(angle_value(angle, features, weights))]
        getattr(result, name)(*values, *qubits)
    return result


def qiskit_values(circuit, labels, features, weights):
    state = Statevector(to_qiskit(circuit, features, weights))
    return np.array([state.expectation_value(Pauli(label)).real for label in labels])


def qiskit_noisy_values(circuit, labels, features, weights, noise):
    """Kraus operators after every gate but the phases, on a density matrix."""
    gamma, lam = (1 - math.exp(-noise.gate_time_s / t) for t in (noise.t1_s, noise.t2_s))
    damping = amplitude_damping_error(gamma).compose(phase_damping_error(lam))
    state = DensityMatrix.from_int(0, 2**circuit.n_qubits)
    for gate in on_two_qubits(circuit.gates):
        state = state.evolve(to_qiskit(Circuit(circuit.n_qubits, [gate]), features, weights))
        error = noise.one_qubit_error if len(gate.qubits) == 1 else noise.two_qubit_error
        channel = depolarizing_error(4 * error / 3, 1).compose(damping).to_quantumchannel()
        for qubit in () if gate.name in ("rz", "p", "z", "s", "sdg", "t", "tdg") else gate.qubits:
            state = state.evolve(channel, [qubit])
    kept = [(1 - 2 * noise.readout_error) ** len(label.replace("I", "")) for label in labels]
    return np.array([state.expectation_value(Pauli(label)).real for label in labels]) * kept


def differences(function, point, step=1e-3):
    """The gradient by a stencil of sixth order, which is good to about 1e-12."""
    stencil = {1: 45, -1: -45, 2: -9, -2: 9, 3: 1, -3: -1}
    return [
        sum(c * function(point + k * step * unit) for k, c in stencil.items()) / (60 * step)
        for unit in np.eye(len(point))
    ]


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
