"""A circuit whose qubits fall into groups that no gate joins. Each group is simulated alone."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qmolprop.quantum.circuit import Circuit


class Group(NamedTuple):
    """Some of a circuit's qubits, and its gates on them, with those qubits numbered from 0."""

    qubits: list[int]
    circuit: Circuit


@lru_cache(maxsize=64)
def qubit_groups(circuit: Circuit) -> list[Group]:
    """Return the smallest groups that hold each gate's qubits together."""
    group_of = [{qubit} for qubit in range(circuit.n_qubits)]
    for gate in circuit.gates:
        if not group_of[gate.qubits[0]].issuperset(gate.qubits):
            joined = set().union(*(group_of[qubit] for qubit in gate.qubits))
            for qubit in joined:
                group_of[qubit] = joined
    members = {min(group): sorted(group) for group in group_of}
    if len(members) == 1:
        return [Group(members[0], circuit)]
    gates: dict[int, list] = {first: [] for first in members}
    for gate in circuit.gates:
        first = min(group_of[gate.qubits[0]])
        gates[first].append(gate._replace(qubits=tuple(map(members[first].index, gate.qubits))))
    counts = circuit.n_features, circuit.n_weights
    return [Group(own, Circuit(len(own), gates[own[0]], 0.0, *counts)) for own in members.values()]


class Separated:
    """A circuit bound to its rows, as `Simulation` is. `bind` gives each group's simulation."""

    def __init__(self, groups: list[Group], bind: Callable[[Circuit], Any]) -> None:
        self._parts = [(group.qubits, bind(group.circuit)) for group in groups]

    def expectations(self, weights: Tensor, labels: Sequence[str]) -> Tensor:
        """Return `(rows, labels)`. A string's value is the product of those of its pieces."""
        factors: list[list[Tensor]] = [[] for _ in labels]
        for qubits, simulation in self._parts:
            pieces = ["".join(label[-1 - qubit] for qubit in reversed(qubits)) for label in labels]
            read = list(dict.fromkeys(piece for piece in pieces if piece.strip("I")))
            if read:
                values = dict(zip(read, simulation.expectations(weights, read).T, strict=True))
                for own, piece in zip(factors, pieces, strict=True):
                    own += [values[piece]] if piece in values else []
        found = torch.stack([math.prod(rest, start=first) for first, *rest in factors], dim=1)
        return found if found.requires_grad else found + 0 * weights.sum()  # a gradient of zero
