"""A trained circuit with its observable, in other tools' terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.interop.pennylane import pennylane_source, to_pennylane
from qmolprop.quantum.interop.qasm import to_qasm3
from qmolprop.quantum.interop.qiskit import to_qiskit
from qmolprop.quantum.noise import IDEAL, NoiseModel


@dataclass(frozen=True)
class ExportedCircuit:
    """The output for angles `x` is the expectation of `observable` after `circuit`.

    `observable` maps Pauli strings (qubit 0 on the right) to coefficients; the identity's is the
    intercept. A kernel's feature map has none, and its PennyLane function returns the state.
    `noise` is what the model runs under. No export holds it, and each says so.
    """

    circuit: Circuit
    weights: NDArray
    observable: dict[str, float]
    noise: NoiseModel = IDEAL

    @property
    def notes(self) -> list[str]:
        """What makes the exported circuit's value differ from the model's."""
        if self.noise == IDEAL:
            return []
        return [f"This is the ideal circuit. The model gives its value under {self.noise}."]

    def to_qiskit(self) -> tuple[Any, Any]:
        """Return a `QuantumCircuit` with the parameters `x[i]`, and a `SparsePauliOp` or None."""
        circuit = to_qiskit(self._bound)
        circuit.metadata = {"notes": self.notes} if self.notes else {}
        from qiskit.quantum_info import SparsePauliOp

        terms = list(self.observable.items())
        return circuit, SparsePauliOp.from_list(terms) if terms else None

    def to_qasm3(self) -> str:
        """Return OpenQASM 3 with the inputs `x0`, `x1` and so on. The observable is in comments."""
        terms = [f"observable: {value!r} * {label}" for label, value in self.observable.items()]
        return to_qasm3(self._bound, [*self.notes, *terms])

    def to_pennylane(self, device: Any = None) -> Callable:
        """Return a QNode of one row or a batch, on `default.qubit` unless given a `device`."""
        return to_pennylane(self._bound, self.observable, device)

    def pennylane_source(self) -> str:
        """Return a Python module that defines that QNode as `circuit`, and needs no qmolprop."""
        return pennylane_source(self._bound, self.observable, self.notes)

    def draw(self) -> str:
        """Return the circuit as text."""
        return "\n".join([self.circuit.draw(), *self.notes])

    @property
    def _bound(self) -> Circuit:
        return self.circuit.substitute(weights=self.weights.tolist())
