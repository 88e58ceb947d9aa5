"""A trained circuit with its observable, in other tools' terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from qmolprop.errors import require_extra
from qmolprop.quantum.circuit import Angle, Circuit
from qmolprop.quantum.interop.qiskit import to_qiskit

_PENNYLANE_GATES = {"h": "Hadamard", "ry": "RY", "rz": "RZ", "rzz": "IsingZZ", "cx": "CNOT"}


@dataclass(frozen=True)
class ExportedCircuit:
    """The output for angles `x` is the expectation of `observable` after `circuit`.

    `observable` maps Pauli strings (qubit 0 on the right) to coefficients; the identity's is the
    intercept. A kernel's feature map has none, and its PennyLane function returns the state.
    """

    circuit: Circuit
    weights: NDArray
    observable: dict[str, float]

    def to_qiskit(self) -> tuple[Any, Any]:
        """Return a `QuantumCircuit` with the parameters `x[i]`, and a `SparsePauliOp` or None."""
        circuit = to_qiskit(self.circuit, self.weights)
        from qiskit.quantum_info import SparsePauliOp

        terms = list(self.observable.items())
        return circuit, SparsePauliOp.from_list(terms) if terms else None

    def to_qasm3(self) -> str:
        """Return OpenQASM 3 with the inputs `x0`, `x1` and so on. The observable is in comments."""
        lines = ["OPENQASM 3.0;", 'include "stdgates.inc";']
        lines += [f"// observable: {value!r} * {label}" for label, value in self.observable.items()]
        if any(gate.name == "rzz" for gate in self.circuit.gates):
            lines.append("gate rzz(angle_) a, b { cx a, b; rz(angle_) b; cx a, b; }")
        lines += [f"input float[64] x{index};" for index in range(self.circuit.n_features)]
        lines.append(f"qubit[{self.circuit.n_qubits}] q;")
        for name, qubits, angle in self.circuit.gates:
            argument = f"({self._formula(angle, 'x{}')})" if angle else ""
            lines.append(f"{name}{argument} {', '.join(f'q[{qubit}]' for qubit in qubits)};")
        return "\n".join(lines) + "\n"

    def to_pennylane(self, device: Any = None) -> Callable:
        """Return a QNode of the angles `x`, on `default.qubit` unless given a `device`."""
        require_extra("pennylane", "pennylane")
        import pennylane as qml

        def output(x: Any) -> Any:
            for name, qubits, angle in self.circuit.gates:
                arguments = [angle.value(x, self.weights)] if angle else []
                getattr(qml, _PENNYLANE_GATES[name])(*arguments, wires=qubits)
            if not self.observable:
                return qml.state()
            words = [qml.pauli.string_to_pauli_word(label[::-1]) for label in self.observable]
            return qml.expval(qml.dot(list(self.observable.values()), words))

        return qml.QNode(output, device or qml.device("default.qubit", self.circuit.n_qubits))

    def pennylane_source(self) -> str:
        """Return a Python module that defines that QNode as `circuit`, and needs no qmolprop."""
        lines = ["import pennylane as qml", "", ""]
        lines += [
            f'@qml.qnode(qml.device("default.qubit", {self.circuit.n_qubits}))',
            "def circuit(x):",
        ]
        for name, qubits, angle in self.circuit.gates:
            argument = f"{self._formula(angle, 'x[{}]')}, " if angle else ""
            lines.append(f"    qml.{_PENNYLANE_GATES[name]}({argument}wires={list(qubits)})")
        terms = [
            f"        {value!r} * qml.pauli.string_to_pauli_word({label[::-1]!r}),"
            for label, value in self.observable.items()
        ]
        ending = [
            "    terms = [",
            *terms,
            "    ]",
            "    return qml.expval(sum(terms[1:], terms[0]))",
        ]
        return "\n".join(lines + (ending if terms else ["    return qml.state()"])) + "\n"

    def draw(self) -> str:
        """Return the circuit as text."""
        return self.circuit.draw()

    def _formula(self, angle: Angle, feature: str) -> str:
        if angle.source == "w":
            return repr(float(angle.value((), self.weights)))
        factors = [feature.format(index) for index in angle.indices]
        factors = (
            [f"({factor} - {angle.shift!r})" for factor in factors] if angle.shift else factors
        )
        return " * ".join([repr(angle.scale)] * (angle.scale != 1) + factors)
