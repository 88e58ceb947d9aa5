"""From a circuit to the steps that the kernel takes.

A step is a 2 by 2 matrix on one qubit, for one setting of its controls. Neighbouring gates with
one target fuse into the same steps, so a CNOT beside a rotation costs nothing. Steps are then
grouped into passes, each of which targets so few qubits that their amplitudes stay in cache.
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

BLOCK_QUBITS = 12  # up to 256 kB of states and as much of cotangents: a second-level cache
STEP = np.dtype(
    [
        *((name, np.int64) for name in ("target", "inner_mask", "inner_value")),  # bits in a block
        *((name, np.int64) for name in ("outer_mask", "outer_value")),  # controls outside it
        *((name, np.int64) for name in ("first_factor", "end_factor")),
        *((name, np.bool_) for name in ("is_real", "is_per_row", "has_shared_angle")),
    ],
    align=True,
)


class Pass(NamedTuple):
    """Amplitude j of block b is number `bases[b] + offsets[j]` of the state."""

    steps: NDArray
    offsets: NDArray[np.int64]
    bases: NDArray[np.int64]


class Angles(NamedTuple):
    """A table of angles, and the frequency of the gate that takes each."""

    table: AngleTable
    frequencies: NDArray[np.float64]


class Plan(NamedTuple):
    """A step's matrix is the product of its factors, each `parts @ (1, cos, sin)` of one angle."""

    passes: list[Pass]
    parts: NDArray[np.float64]  # (factors, 3, 2 * 2, 2): real and imaginary parts
    columns: NDArray[np.int64]  # (factors, 2): each one's `_Column`
    shared: Angles
    per_row: Angles
    is_real: bool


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
def plan(circuit: Circuit) -> Plan:
    """Return the kernel's program."""
    gates = [part for gate in expand(circuit.gates, _has_one_target) for part in _split(gate)]
    tables: dict[bool, dict[tuple, int]] = {False: {}, True: {}}
    columns: list[_Column] = []
    for gate in gates:
        is_per_row, key = "x" in sources_of(gate.angle), (gate.angle, GATES[gate.name].frequency)
        table, is_formula = tables[is_per_row], isinstance(gate.angle, Angle)
        columns.append(_Column(table.setdefault(key, len(table)) if is_formula else -1, is_per_row))
    factors: list[tuple[NDArray, _Column]] = []
    passes = [
        _pass(qubits, group, circuit.n_qubits, factors)
        for qubits, group in _group(_fuse(gates, columns), circuit.n_qubits)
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
    return Plan(passes, parts.view(float), factor_columns, shared, per_row, is_real)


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


def _group(waiting: list[_Fused], n_qubits: int) -> Iterable[tuple[list[int], list[_Fused]]]:
    """Yield each pass's qubits and gates. A gate may overtake those that it commutes with."""
    size = min(n_qubits, BLOCK_QUBITS)
    while True:
        qubits, taken, left = set[int](), [], []
        late_targets, late_qubits = set[int](), set[int]()
        for fused in waiting:
            is_ready = fused.target not in late_qubits and late_targets.isdisjoint(fused.controls)
            if is_ready and (fused.target in qubits or len(qubits) < size):
                qubits.add(fused.target)
                taken.append(fused)
            else:
                late_targets.add(fused.target)
                late_qubits.update((fused.target, *fused.controls))
                left.append(fused)
        spare = [qubit for qubit in range(n_qubits) if qubit not in qubits]
        yield sorted([*qubits, *spare[: size - len(qubits)]]), taken
        if not (waiting := left):
            return


def _pass(qubits: list[int], group: list[_Fused], n_qubits: int, factors: list) -> Pass:
    """Return the pass, and add its steps' factors to the list."""
    inner = {qubit: 1 << place for place, qubit in enumerate(qubits)}
    outer = {qubit: 1 << qubit for qubit in range(n_qubits) if qubit not in inner}
    steps = []
    for fused in group:
        for setting in product((0, 1), repeat=len(fused.controls)):
            own = [
                (factor, column)
                for gate, column in fused.gates
                for constant in [gate.angle if column.place < 0 else None]
                if (factor := _factor(gate.name, setting, constant))
            ]
            if own:
                ones = [qubit for qubit, bit in zip(fused.controls, setting, strict=True) if bit]
                masks = [
                    sum(bits.get(qubit, 0) for qubit in chosen)
                    for bits in (inner, outer)
                    for chosen in (fused.controls, ones)
                ]
                places = len(factors), len(factors) + len(own)
                is_real = all(factor.is_real for factor, _ in own)
                is_per_row = any(column.is_per_row for _, column in own)
                has_shared = any(column.place >= 0 and not column.is_per_row for _, column in own)
                kinds = is_real, is_per_row, has_shared
                steps.append((inner[fused.target], *masks, *places, *kinds))
                factors += [(factor.parts, column) for factor, column in own]
    return Pass(np.array(steps, dtype=STEP), _basis_numbers(inner), _basis_numbers(outer))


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
