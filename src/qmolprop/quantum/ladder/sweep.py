"""The expectations of a shallow circuit, with noise, by one sweep along the wires.

A wire joins when a gate first needs it, and is read and traced out after its last gate. If the
gates join neighbours, few wires are live at once, and the cost is linear in their number. The live
wires' state is the expectations of their Pauli strings, `(rows, branches, 4, ..., 4)`. Branch 0 is
the state itself; each other carries a string that has been read on some of its wires.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from qmolprop.quantum.angles import sources_of
from qmolprop.quantum.channels import ZERO_STATE, gate_channels, readout_factors
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import on_two_qubits
from qmolprop.quantum.memory import check_memory
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.observables import letters
from qmolprop.quantum.operators import act, needs_gradient


class Move(NamedTuple):
    """What a step does, with wires named by their place among the live ones."""

    live: int  # wires before the step
    joins: bool  # whether a wire joins, in the last place
    gates: tuple[tuple[str, tuple[int, ...]], ...]  # names and places
    leaving: tuple[int, ...]  # from the last place to the first


class Step(NamedTuple):
    """A move, and in the circuit's own numbers the last wire to join, its gates and who leaves."""

    move: Move
    wire: int
    gates: tuple[int, ...]
    leaving: tuple[int, ...]


class Sweep:
    """A circuit bound to its rows, as `Simulation` is."""

    def __init__(self, circuit: Circuit, x: Tensor, noise: NoiseModel) -> None:
        self.circuit, self.direction = _prepared(circuit)
        self.x, self.noise = x, noise

    def expectations(self, weights: Tensor, labels: Sequence[str]) -> Tensor:
        """Return the `(rows, labels)` expectations of Pauli strings."""
        circuit, x = self.circuit, self.x
        readings = _plan_readings(circuit, tuple(label[:: self.direction] for label in labels))
        is_trained = needs_gradient(x, weights)
        size = len(x) * 4 ** _most_live(circuit) * max(r.n_kept for r in readings.values())
        size *= x.element_size() * (4 + 2 * is_trained * len(circuit.gates))
        check_memory(size, f"A circuit of {circuit.n_qubits} qubits and this depth")
        channels = gate_channels(circuit, x, weights, self.noise)
        state, values = x.new_ones(len(x), 1), dict[int, Tensor]()
        for step in plan_sweep(circuit):
            state = advance(step.move, state, [channels[number] for number in step.gates])
            for place, wire in zip(step.move.leaving, step.leaving, strict=True):
                chosen, n_kept, finished = readings[wire]
                picked = state.movedim(2 + place, 2).flatten(1, 2)[:, chosen]
                read = picked[:, n_kept:, ..., None].flatten(2)[:, :, 0]  # I on the live wires
                values |= zip(finished, read.unbind(1), strict=True)
                state = picked[:, :n_kept]
        found = torch.stack([values[number] for number in range(len(labels))], dim=1)
        return found * x.new_tensor(readout_factors(labels, self.noise))


def window(circuit: Circuit) -> int:
    """Return the most wires that a sweep of this circuit has live at once."""
    return _most_live(_prepared(circuit)[0])


@lru_cache(maxsize=64)
def plan_sweep(circuit: Circuit, max_weights: int | None = None) -> list[Step]:
    """Order the gates so that each runs as early as its wires allow.

    With `max_weights`, a step that would have more trained gates than that is cut.
    """
    ready = list(range(circuit.n_qubits))
    due: list[list[int]] = [[] for _ in ready]
    for number, gate in enumerate(circuit.gates):
        turn = max(ready[qubit] for qubit in gate.qubits)
        due[turn].append(number)
        for qubit in gate.qubits:
            ready[qubit] = turn
    remaining = Counter(qubit for gate in circuit.gates for qubit in gate.qubits)
    steps: list[Step] = []
    live: list[int] = []
    for wire, numbers in enumerate(due):
        for count, piece in enumerate(_cut(circuit, numbers, max_weights)):
            before, gates = len(live), [circuit.gates[number] for number in piece]
            live += [wire] if count == 0 else []
            remaining.subtract(qubit for gate in gates for qubit in gate.qubits)
            placed = tuple((gate.name, tuple(map(live.index, gate.qubits))) for gate in gates)
            leaving = tuple(qubit for qubit in reversed(live) if not remaining[qubit])
            move = Move(before, count == 0, placed, tuple(map(live.index, leaving)))
            steps.append(Step(move, wire, tuple(piece), leaving))
            live = [qubit for qubit in live if remaining[qubit]]
    return steps


def advance(move: Move, state: Tensor, channels: Iterable[Tensor]) -> Tensor:
    """Return the state after a move's wire has joined and its gates have acted."""
    if move.joins:
        state = state[..., None] * state.new_tensor(ZERO_STATE)
    for (_, places), channel in zip(move.gates, channels, strict=True):
        state = act(channel, state, [2 + place for place in places])
    return state


class _Reading(NamedTuple):
    """As a wire leaves, these of the (branch, letter) pairs go on, and then these strings end."""

    chosen: list[int]
    n_kept: int
    finished: list[int]


@lru_cache(maxsize=64)
def _plan_readings(circuit: Circuit, labels: tuple[str, ...]) -> dict[int, _Reading]:
    unread = [letters(label) for label in labels]
    on_wire = defaultdict(list)
    for number, own in enumerate(unread):
        for wire in own:
            on_wire[wire].append(number)
    readings, branches = {}, dict[int, int]()  # of the strings that are partly read
    for wire in (wire for step in plan_sweep(circuit) for wire in step.leaving):
        pairs = {
            number: 4 * branches.get(number, 0) + "IXYZ".index(unread[number].pop(wire, "I"))
            for number in dict.fromkeys([*branches, *on_wire[wire]])
        }
        going_on = [number for number in pairs if unread[number]]
        finished = [number for number in pairs if not unread[number]]
        chosen = [0, *(pairs[number] for number in going_on + finished)]
        readings[wire] = _Reading(chosen, 1 + len(going_on), finished)
        branches = {number: place for place, number in enumerate(going_on, 1)}
    return readings


@lru_cache(maxsize=64)
def _prepared(circuit: Circuit) -> tuple[Circuit, int]:
    """Return it in gates of up to two qubits, and 1; or, if cheaper, its mirror image and -1."""
    gates, last = list(on_two_qubits(circuit.gates)), circuit.n_qubits - 1
    mirror = [gate._replace(qubits=tuple(last - q for q in gate.qubits)) for gate in gates]
    ways = (circuit.with_gates(gates), 1), (circuit.with_gates(mirror), -1)
    return min(ways, key=lambda way: _most_live(way[0]))


@lru_cache(maxsize=64)
def _most_live(circuit: Circuit) -> int:
    return max(step.move.live + step.move.joins for step in plan_sweep(circuit))


def _cut(circuit: Circuit, numbers: list[int], max_weights: int | None) -> list[list[int]]:
    pieces: list[list[int]] = [[]]
    count = 0
    for number in numbers:
        is_trained = "w" in sources_of(circuit.gates[number].angle)
        if is_trained and count == max_weights:
            pieces, count = [*pieces, []], 0
        pieces[-1].append(number)
        count += is_trained
    return pieces
