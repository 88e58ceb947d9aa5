"""From a circuit to the steps that the kernel takes.

A step is a 2 by 2 matrix on one qubit, for one setting of its controls. Neighbouring gates with
one target fuse into the same steps, so a CNOT beside a rotation costs nothing. Steps are then
grouped into passes, each of which targets so few qubits that their amplitudes stay in cache.

From |0...0>, a qubit that no gate has yet targeted is still idle, which halves each step's work.
So the gates are put in an order that wakes the qubits late.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qmolprop.quantum.angle_table import AngleTable
from qmolprop.quantum.angles import Angle, sources_of
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES, Gate, expand
from qmolprop.quantum.statevector.moves import Action, moves_of

BLOCK_QUBITS = 12  # up to 256 kB of states and as much of cotangents: a second-level cache
_FACTOR_WORK = 20  # a matrix that differs by row is built anew for each tile
STEP = np.dtype(
    [
        *((name, np.int64) for name in ("first_factor", "end_factor")),
        *((name, np.bool_) for name in ("is_per_row", "has_shared_angle")),
    ],
    align=True,
)


class Pass(NamedTuple):
    """Amplitude j of block b is number `bases[b] + offsets[j]` of the state."""

    steps: NDArray
    moves: NDArray
    offsets: NDArray[np.int64]
    bases: NDArray[np.int64]


class Angles(NamedTuple):
    """A table of angles, and the frequency of the gate that takes each."""

    table: AngleTable
    frequencies: NDArray[np.float64]


class Plan(NamedTuple):
    """A step's matrix is the product of its factors, each `parts @ (1, cos, sin)` of one angle."""

    passes: list[Pass]
    parts: dict[np.dtype, NDArray]  # (factors, 3, 2 * 2, 2): real and imaginary parts
    columns: NDArray[np.int64]  # (factors, 2): each one's `_Column`
    shared: Angles
    per_row: Angles
    is_real: bool

    @property
    def work(self) -> float:
        """The cost of a tile, in real 2 by 2 products on its vectors."""
        total = 0.0
        for steps, moves, offsets, bases in self.passes:
            n_fixed = np.bitwise_count(moves["inner_mask"]) + np.bitwise_count(moves["outer_mask"])
            n_pairs = len(offsets) * len(bases) / 2.0 ** (1 + n_fixed)
            is_double = (moves["second_target"] > 0) | ~moves["is_real"]
            n_row_factors = steps["is_per_row"] * (steps["end_factor"] - steps["first_factor"])
            total += n_pairs @ (1 + is_double) + _FACTOR_WORK * n_row_factors.sum()
        return total


class _Column(NamedTuple):
    """Where a gate's angle is: its place in the shared or the rows' table, or -1 for a constant."""

    place: int
    is_per_row: bool


@dataclass
class _Fused:
    """Gates on one target. Each comes with the column of its angle."""

    target: int
    controls: tuple[int, ...] = ()
    gates: list[tuple[Gate, _Column]] = field(default_factory=list)


@lru_cache(maxsize=64)
def plan(circuit: Circuit, from_zero: bool = True) -> Plan:
    """Return the kernel's program, for the state |0...0> or else for any."""
    gates = [part for gate in expand(circuit.gates, _has_one_target) for part in _split(gate)]
    tables: dict[bool, dict[tuple, int]] = {False: {}, True: {}}
    columns: list[_Column] = []
    for gate in gates:
        is_per_row, key = "x" in sources_of(gate.angle), (gate.angle, GATES[gate.name].frequency)
        table, is_formula = tables[is_per_row], isinstance(gate.angle, Angle)
        columns.append(_Column(table.setdefault(key, len(table)) if is_formula else -1, is_per_row))
    factors: list[tuple[NDArray, _Column]] = []
    fused, idle = _fuse(gates, columns), set(range(circuit.n_qubits) if from_zero else ())
    passes = [
        _pass(qubits, group, circuit.n_qubits, factors, idle)
        for qubits, group in _group(_waking_late(fused) if from_zero else fused, circuit.n_qubits)
    ]
    parts = np.array([parts for parts, _ in factors], dtype=complex).reshape(-1, 3, 4, 1)
    shared, per_row = (
        Angles(
            AngleTable([angle for angle, _ in table], n_features, circuit.n_weights),
            np.array([frequency for _, frequency in table]),
        )
        for table, n_features in ((tables[False], 0), (tables[True], circuit.n_features))
    )
    factor_columns = np.array([column for _, column in factors], dtype=np.int64).reshape(-1, 2)
    is_real = not parts.imag.any()
    by_type = {dtype: parts.view(float).astype(dtype) for dtype in map(np.dtype, "fd")}
    return Plan(passes, by_type, factor_columns, shared, per_row, is_real)


@cache
def _has_one_target(name: str) -> bool:
    """Say whether the gate leaves all its qubits but the last in their basis states."""
    parts = GATES[name].parts
    return not (parts * np.kron(1 - np.eye(parts.shape[1] // 2), np.ones((2, 2)))).any()


def _split(gate: Gate) -> list[Gate]:
    """Return R(feature + weight) as two gates, so that no angle changes both by row and by call."""
    angle = gate.angle
    terms = angle.operands if isinstance(angle, Angle) and angle.operation == "+" else ()
    if {*map(sources_of, terms)} == {frozenset("x"), frozenset("w")}:
        return [gate._replace(angle=term) for term in terms]
    return [gate]


def _fuse(gates: Sequence[Gate], columns: Sequence[_Column]) -> list[_Fused]:
    done: dict[int, _Fused] = {}  # by the time at which each acts
    last_targeted: dict[int, int] = {}
    last_used: dict[int, int] = {}
    for now, (gate, column) in enumerate(zip(gates, columns, strict=True)):
        controls, target = gate.qubits[:-1], gate.qubits[-1]
        then = last_targeted.get(target, -1)
        earlier = done.get(then) if last_used.get(target) == then else None
        if (
            earlier
            and (not earlier.controls or controls in ((), earlier.controls))
            and all(last_targeted.get(qubit, -1) < then for qubit in earlier.controls)
        ):
            fused = done.pop(then)
        else:
            fused = _Fused(target)
        fused.gates.append((gate, column))
        fused.controls = fused.controls or controls
        done[now], last_targeted[target] = fused, now
        last_used |= dict.fromkeys((target, *fused.controls), now)
    return list(done.values())


def _waking_late(waiting: list[_Fused]) -> list[_Fused]:
    """Return an equivalent order, which always wakes the qubit that lets most gates run."""
    ordered: list[_Fused] = []
    awake = set[int]()
    while waiting:
        choices = dict.fromkeys(fused.target for fused in waiting if fused.target not in awake)
        outcomes = {qubit: _take(waiting, awake | {qubit}, room=0) for qubit in choices}
        woken = max(outcomes, key=lambda qubit: len(outcomes[qubit][0]))
        taken, waiting = outcomes[woken]
        ordered += taken
        awake.add(woken)
    return ordered


def _group(waiting: list[_Fused], n_qubits: int) -> Iterable[tuple[list[int], list[_Fused]]]:
    """Yield each pass's qubits and gates."""
    size = min(n_qubits, BLOCK_QUBITS)
    while True:
        qubits = set[int]()
        taken, waiting = _take(waiting, qubits, size)
        spare = [qubit for qubit in range(n_qubits) if qubit not in qubits]
        yield sorted([*qubits, *spare[: size - len(qubits)]]), taken
        if not waiting:
            return


def _take(waiting: list[_Fused], targets: set[int], room: int) -> tuple[list[_Fused], list[_Fused]]:
    """Return the gates that can run on `targets`, and those that must wait.

    While `targets` has fewer than `room` qubits, a gate adds its own. A gate may overtake those
    that it commutes with.
    """
    taken, left = [], []
    late_targets, late_qubits = set[int](), set[int]()
    for fused in waiting:
        is_ready = fused.target not in late_qubits and late_targets.isdisjoint(fused.controls)
        if is_ready and (fused.target in targets or len(targets) < room):
            targets.add(fused.target)
            taken.append(fused)
        else:
            late_targets.add(fused.target)
            late_qubits.update((fused.target, *fused.controls))
            left.append(fused)
    return taken, left


def _pass(
    qubits: list[int], group: list[_Fused], n_qubits: int, factors: list, idle: set[int]
) -> Pass:
    """Return the pass. Add its steps' factors to the list, and take its targets from `idle`."""
    inner = {qubit: 1 << place for place, qubit in enumerate(qubits)}
    outer = [qubit for qubit in range(n_qubits) if qubit not in inner]
    steps: list[tuple] = []
    gates: list[list[Action]] = []
    for fused in group:
        idle.discard(fused.target)
        gates.append([])
        for setting in product(*((0,) if qubit in idle else (0, 1) for qubit in fused.controls)):
            own = [
                (factor, column)
                for gate, column in fused.gates
                for constant in [gate.angle if column.place < 0 else None]
                if (factor := _factor(gate.name, setting, constant))
            ]
            if not own:
                continue
            conditions = dict.fromkeys(idle, 0) | dict(zip(fused.controls, setting, strict=True))
            is_real = all(factor.is_real for factor, _ in own)
            gates[-1].append(Action(len(steps), fused.target, conditions, is_real))
            is_per_row = any(column.is_per_row for _, column in own)
            has_shared = any(column.place >= 0 and not column.is_per_row for _, column in own)
            steps.append((len(factors), len(factors) + len(own), is_per_row, has_shared))
            factors += [(factor.parts, column) for factor, column in own]
    numbers = _basis_numbers(inner), _basis_numbers(outer)
    return Pass(np.array(steps, dtype=STEP), moves_of(gates, inner), *numbers)


class _Factor(NamedTuple):
    parts: NDArray
    is_real: bool


@lru_cache(maxsize=4096)
def _factor(name: str, setting: tuple[int, ...], constant: float | None) -> _Factor | None:
    """Return what a gate does to its target when the controls have this setting, if anything."""
    kind = GATES[name]
    row = 2 * int("".join(map(str, (0, *setting))), 2) if kind.n_qubits > 1 else 0
    parts = kind.parts[:, row : row + 2, row : row + 2]
    if constant is not None:
        turn = kind.frequency * constant
        matrix = np.tensordot([1, np.cos(turn), np.sin(turn)], parts, 1)
        parts = np.array([matrix, 0 * matrix, 0 * matrix])
    if (parts[0] == np.eye(2)).all() and not parts[1:].any():
        return None
    return _Factor(parts, not parts.imag.any())


def _basis_numbers(qubits: Iterable[int]) -> NDArray[np.int64]:
    """Return the numbers of all basis states that have ones on these qubits alone."""
    numbers = np.zeros(1, dtype=np.int64)
    for qubit in qubits:
        numbers = np.concatenate([numbers, numbers + (1 << qubit)])
    return numbers
