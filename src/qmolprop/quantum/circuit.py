"""A circuit as plain data. Every simulator, export and drawing reads this one description."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any

from qmolprop.errors import InputError
from qmolprop.quantum import angles
from qmolprop.quantum.angles import Value, as_value, evaluate, formula_steps
from qmolprop.quantum.gates import GATES, Gate, inverse_gates


@dataclass(frozen=True, init=False, repr=False)
class Circuit:
    """Gates applied in order to |0...0>. Qubit 0 is the lowest bit of a basis state's number.

    A gate is `(name, qubit or qubits)` or `(name, qubit or qubits, angle)`::

        Circuit(2, [("ry", 0, x[0] * w[0] + w[1]), ("cx", (0, 1)), ("rz", 1, 0.5)])

    `n_features` and `n_weights` reach to the highest index that is read, or to those given.
    """

    n_qubits: int
    gates: tuple[Gate, ...]
    global_phase: Value
    n_features: int
    n_weights: int

    def __init__(
        self,
        n_qubits: int,
        gates: Iterable[Sequence] = (),
        global_phase: Value = 0.0,
        n_features: int = 0,
        n_weights: int = 0,
    ) -> None:
        if not isinstance(n_qubits, Integral) or n_qubits < 1:
            raise InputError("A circuit needs at least one qubit.")
        checked = tuple(_checked(gate, n_qubits) for gate in gates)
        counts = {"x": n_features, "w": n_weights}
        for step in formula_steps([global_phase, *(gate.angle for gate in checked)]):
            if step.operation in counts:
                counts[step.operation] = max(counts[step.operation], step.operands[0] + 1)
        vars(self).update(
            n_qubits=int(n_qubits),
            gates=checked,
            global_phase=as_value(global_phase),
            n_features=counts["x"],
            n_weights=counts["w"],
        )

    def __add__(self, other: Circuit) -> Circuit:
        """Return this circuit and then the other. They share features, but no weights."""
        read = [
            s.operands[0]
            for s in formula_steps(checked_circuit(other).angles)
            if s.operation == "w"
        ]
        offset = max(0, self.n_weights - min(read, default=self.n_weights))
        if offset:
            other = other.substitute(weights=[angles.w[offset + i] for i in range(other.n_weights)])
        return self.compose(other)

    def compose(self, other: Circuit) -> Circuit:
        """Return this circuit and then the other, with `w[i]` meaning the same weight in both."""
        counts = ("n_qubits", "n_features", "n_weights")
        return self._unchecked(
            gates=self.gates + checked_circuit(other).gates,
            global_phase=self.global_phase + other.global_phase,
            **{name: max(getattr(self, name), getattr(other, name)) for name in counts},
        )

    @classmethod
    def _unchecked(cls, **fields: Any) -> Circuit:
        circuit = object.__new__(cls)
        vars(circuit).update(fields)
        return circuit

    def substitute(self, features: Any = None, weights: Any = None) -> Circuit:
        """Return the circuit with numbers or formulas in place of its features or its weights."""
        for given, count in ((features, self.n_features), (weights, self.n_weights)):
            if given is not None and len(given) != count:
                raise InputError(f"The circuit takes {count} such values, not {len(given)}.")
        *values, phase = evaluate(
            [*self.angles, self.global_phase],
            angles.x if features is None else [as_value(value) for value in features],
            angles.w if weights is None else [as_value(value) for value in weights],
        )
        return Circuit(
            self.n_qubits,
            [gate._replace(angle=value) for gate, value in zip(self.gates, values, strict=True)],
            phase,
            self.n_features if features is None else 0,
            self.n_weights if weights is None else 0,
        )

    def with_gates(self, gates: Iterable[Sequence]) -> Circuit:
        """Return a circuit of other gates on the same qubits, features and weights."""
        return Circuit(self.n_qubits, gates, 0.0, self.n_features, self.n_weights)

    def inverse(self) -> Circuit:
        """Return the circuit that undoes this one."""
        counts = self.n_features, self.n_weights
        return Circuit(self.n_qubits, inverse_gates(self.gates), -self.global_phase, *counts)

    def unentangled(self) -> Circuit:
        """Return the twin with one-qubit gates alone.

        A rotation of two qubits becomes the same rotation of each, or of its target, so every
        feature and weight still acts. Fixed gates on several qubits go.
        """
        gates: list[Sequence] = []
        for gate in self.gates:
            names = (gate.name,) if len(gate.qubits) == 1 else GATES[gate.name].local
            pairs = zip(names, gate.qubits, strict=False)
            gates += [(name, qubit, gate.angle) for name, qubit in pairs if name]
        return self.with_gates(gates)

    @property
    def angles(self) -> list[Value | None]:
        """Each gate's angle."""
        return [gate.angle for gate in self.gates]

    @property
    def depth(self) -> int:
        """The number of layers of gates, leaving out the virtual ones."""
        layers = [0] * self.n_qubits
        for gate in self.gates:
            layer = max(layers[qubit] for qubit in gate.qubits) + (not GATES[gate.name].is_virtual)
            for qubit in gate.qubits:
                layers[qubit] = layer
        return max(layers)

    def draw(self) -> str:
        """Return the circuit as text, one line a qubit."""
        from qmolprop.quantum.drawing import as_text

        return as_text(self)

    def figure(self, path: str | Path | None = None) -> Any:
        """Return a Matplotlib figure, and save it to any `path`, such as a PDF or an SVG."""
        from qmolprop.quantum.drawing import as_figure

        figure = as_figure(self)
        if path is not None:
            figure.savefig(path, dpi=200)
        return figure

    def to_data(self) -> dict[str, Any]:
        """Return plain lists and numbers. A formula is `[n]`, for step n of `formulas`."""
        formulas, (*values, phase) = angles.steps_as_data([*self.angles, self.global_phase])
        gates = zip(self.gates, values, strict=True)
        return {
            "sizes": [self.n_qubits, self.n_features, self.n_weights],
            "formulas": formulas,
            "gates": [[gate.name, list(gate.qubits), value] for gate, value in gates],
            "global_phase": phase,
        }

    @classmethod
    def from_data(cls, sizes: list, formulas: list, gates: list, global_phase: Any) -> Circuit:
        """Return the circuit that `to_data` described."""
        steps = angles.steps_from_data(formulas)

        def value(plain: Any) -> Any:
            return steps[plain[0]] if isinstance(plain, list) else plain

        n_qubits, *counts = sizes
        gates = [(name, qubits, value(angle)) for name, qubits, angle in gates]
        return cls(n_qubits, gates, value(global_phase), *counts)

    def __repr__(self) -> str:
        return (
            f"<Circuit of {self.n_qubits} qubits, {len(self.gates)} gates, "
            f"{self.n_features} features and {self.n_weights} weights>"
        )

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.n_qubits, self.gates))

    def __reduce__(self) -> tuple:
        return Circuit.from_data, tuple(self.to_data().values())

    def __deepcopy__(self, _: dict) -> Circuit:
        return self


def checked_circuit(given: object) -> Circuit:
    """Return a `Circuit` as it is, and raise `InputError` for anything else."""
    if not isinstance(given, Circuit):
        raise InputError("Import the circuit first, with from_qiskit or the like.")
    return given


def _checked(entry: Sequence, n_qubits: int) -> Gate:
    try:
        name, qubits, angle = entry if isinstance(entry, Gate) else Gate(*entry)
        if not isinstance(qubits, tuple):
            qubits = (qubits,) if isinstance(qubits, Integral) else tuple(qubits)
        places = _checked_qubits(name, qubits, angle is not None, n_qubits)
    except TypeError:
        raise InputError(f"{entry!r} is not a gate: write (name, qubits, angle).") from None
    if places is None:
        kind = GATES[name]
        raise InputError(
            f"{entry!r} is not a gate on {n_qubits} qubits: {name} takes {kind.n_qubits} different "
            f"ones and {'an' if kind.has_angle else 'no'} angle."
        )
    return Gate(name, places, None if angle is None else as_value(angle))


@lru_cache(maxsize=4096)
def _checked_qubits(name: str, qubits: tuple, has_angle: bool, n_qubits: int) -> tuple | None:
    if name not in GATES:
        raise InputError(f"{name!r} is not a gate. Choose from: {', '.join(GATES)}.")
    kind, valid = GATES[name], {qubit for qubit in qubits if qubit in range(n_qubits)}
    fits = len(valid) == len(qubits) == kind.n_qubits and kind.has_angle == has_angle
    return tuple(map(int, qubits)) if fits else None
