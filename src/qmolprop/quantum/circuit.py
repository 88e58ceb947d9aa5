"""A circuit as plain data. Every simulator, and the drawing, reads this one description."""

from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Any, Literal, NamedTuple

from qmolprop.errors import InputError

# Gate name -> (qubits, whether it takes an angle). Names and conventions are Qiskit's.
GATES = {"h": (1, False), "ry": (1, True), "rz": (1, True), "rzz": (2, True), "cx": (2, False)}


class Angle(NamedTuple):
    """`scale * product(value[i] - shift for i in indices)`, of the features or the weights."""

    source: Literal["x", "w"]
    indices: tuple[int, ...]
    scale: float = 1.0
    shift: float = 0.0

    def value(self, x: Any, w: Any) -> Any:
        """Return the angle, for features and weights that are numbers, arrays or symbols."""
        values = x if self.source == "x" else w
        factors = [values[i] - self.shift if self.shift else values[i] for i in self.indices]
        return reduce(mul, factors if self.scale == 1 else [*factors, self.scale])

    def __str__(self) -> str:
        factors = [f"{self.source}{index}" for index in self.indices]
        if self.shift:
            factors = [f"({factor}{-self.shift:+.3g})" for factor in factors]
        return "*".join(([] if self.scale == 1 else [f"{self.scale:g}"]) + factors)


class Gate(NamedTuple):
    """One of `GATES`. For `cx` the control comes first."""

    name: str
    qubits: tuple[int, ...]
    angle: Angle | None = None

    def inverse(self, feature_offset: int = 0) -> "Gate":
        """Return the gate that undoes this one, reading its features that much further on."""
        if self.angle is None:
            return self
        offset = feature_offset * (self.angle.source == "x")
        indices = tuple(index + offset for index in self.angle.indices)
        return self._replace(angle=self.angle._replace(indices=indices, scale=-self.angle.scale))


@dataclass(frozen=True)
class Circuit:
    """Gates applied in order to |0...0>. Qubit 0 is the lowest bit of a basis state's number."""

    n_qubits: int
    gates: tuple[Gate, ...] = ()

    def __post_init__(self) -> None:
        if self.n_qubits < 1:
            raise InputError("A circuit needs at least one qubit.")
        for gate in self.gates:
            qubits = {qubit for qubit in gate.qubits if 0 <= qubit < self.n_qubits}
            form = (len(gate.qubits), gate.angle is not None)
            if GATES.get(gate.name) != form or len(qubits) != len(gate.qubits):
                raise InputError(f"{gate} is not a gate on {self.n_qubits} qubits.")

    def __add__(self, other: "Circuit") -> "Circuit":
        return Circuit(max(self.n_qubits, other.n_qubits), self.gates + other.gates)

    def inverse(self, feature_offset: int = 0) -> "Circuit":
        """Return the circuit that undoes this one; see `Gate.inverse`."""
        return Circuit(self.n_qubits, tuple(g.inverse(feature_offset) for g in self.gates[::-1]))

    @property
    def n_features(self) -> int:
        return self._count("x")

    @property
    def n_weights(self) -> int:
        return self._count("w")

    def draw(self) -> str:
        """Return the circuit as text, one line a qubit."""
        lines = [f"q{qubit}:".ljust(len(str(self.n_qubits)) + 3) for qubit in range(self.n_qubits)]
        for gate in self.gates:
            label = gate.name.upper() + (f"({gate.angle})" if gate.angle else "")
            marks = dict(zip(reversed(gate.qubits), (label.removeprefix("C"), "●"), strict=False))
            span = range(min(gate.qubits), max(gate.qubits) + 1)
            start = max(len(lines[qubit]) for qubit in span) + 1
            for qubit in span:
                mark = marks.get(qubit, "┼").center(len(marks[gate.qubits[-1]]), "─")
                lines[qubit] = lines[qubit].ljust(start, "─") + mark
        return "\n".join(line.ljust(max(map(len, lines)) + 1, "─") for line in lines)

    def _count(self, source: str) -> int:
        angles = (gate.angle for gate in self.gates if gate.angle and gate.angle.source == source)
        return max((max(angle.indices) + 1 for angle in angles), default=0)
