"""The sum of <Z> after a circuit of RY and CNOT, with noise, by one sweep along the wires.

A wire joins when a gate first needs it, and is read and traced out after its last gate. In a
ladder of depth d no more than d + 1 are live, so the cost is linear in the number of qubits.
The live wires' state is the expectations of their Pauli strings, `(rows, 4, ..., 4)`, on which
every gate and channel is a small real matrix.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qmolprop.quantum.circuit import Circuit, Gate
from qmolprop.quantum.noise import NoiseModel

ANGLE_OFFSET = np.pi / 2
_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def encoding_angles(x: Tensor) -> Tensor:
    """Return arctan x + pi/2: the RY angles by which any numbers enter a ladder."""
    return x.atan() + ANGLE_OFFSET


class Move(NamedTuple):
    """What a step does, with wires named by their place among the live ones."""

    live: int  # wires before the step
    joins: bool  # whether a wire joins, in the last place, and is rotated by a feature
    gates: tuple[tuple[int, ...], ...]  # one place for RY; control and target for CNOT
    leaving: tuple[int, ...]


class Step(NamedTuple):
    """A move, the feature that it reads, and the weights of its RY gates in order."""

    move: Move
    feature: int
    weights: tuple[int, ...]


def plan_sweep(circuit: Circuit, max_weights: int) -> list[Step]:
    """Order `angle_encoding(n) + ansatz` so that each gate runs as early as its wires allow."""
    n = circuit.n_qubits
    ready = list(range(n))
    due: list[list[Gate]] = [[] for _ in range(n)]
    remaining = [0] * n
    for gate in circuit.gates[n:]:
        turn = max(ready[qubit] for qubit in gate.qubits)
        due[turn].append(gate)
        for qubit in gate.qubits:
            ready[qubit] = turn
            remaining[qubit] += 1

    steps: list[Step] = []
    live: list[int] = []
    for wire, gates in enumerate(due):
        pieces: list[list[Gate]] = [[]]
        for gate in gates:
            if gate.angle and sum(g.angle is not None for g in pieces[-1]) == max_weights:
                pieces.append([])
            pieces[-1].append(gate)
        for number, piece in enumerate(pieces):
            before = len(live)
            live += [wire] if number == 0 else []
            for qubit in (qubit for gate in piece for qubit in gate.qubits):
                remaining[qubit] -= 1
            places = tuple(tuple(map(live.index, gate.qubits)) for gate in piece)
            leaving = tuple(place for place, qubit in enumerate(live) if not remaining[qubit])
            weights = tuple(gate.angle.indices[0] for gate in piece if gate.angle)
            steps.append(Step(Move(before, number == 0, places, leaving), wire, weights))
            live = [qubit for qubit in live if remaining[qubit]]
    return steps


def run_move(
    move: Move, state: Tensor, feature: Tensor, weights: Tensor, noise: NoiseModel
) -> tuple[Tensor, Tensor]:
    """Return the next `(rows, 4^live)` state, and the sum of <Z> over the wires that leave.

    `feature` is `(rows,)`; `weights` is `(gates,)`, or `(gates, rows)` to give each row its own.
    """
    ry_parts, cnot = (part.to(state) for part in _transfer_matrices(noise))

    def ry(angles: Tensor) -> Tensor:
        terms = torch.stack([torch.ones_like(angles), angles.cos(), angles.sin()], dim=-1)
        return torch.tensordot(terms, ry_parts, dims=1)

    if move.joins:
        state = state[:, :, None] * (ry(feature) @ state.new_tensor([1, 0, 0, 1]))[:, None]
    state = state.reshape(len(state), *[4] * (move.live + move.joins))
    rotations = iter(ry(weights))
    for places in move.gates:
        axes, last = [1 + place for place in places], list(range(-len(places), 0))
        matrix = next(rotations) if len(places) == 1 else cnot
        moved = state.movedim(axes, last)
        acted = moved.reshape(len(state), -1, 4 ** len(places)) @ matrix.mT
        state = acted.view(moved.shape).movedim(last, axes)
    total = state.new_zeros(len(state))
    for place in reversed(move.leaving):
        total = total + state.select(1 + place, 3).reshape(len(state), -1)[:, 0]
        state = state.select(1 + place, 0)
    return state.reshape(len(state), -1), total * (1 - 2 * noise.readout_error)


def sweep(steps: list[Step], x: Tensor, weights: Tensor, noise: NoiseModel) -> Tensor:
    """Return `(rows,)` sums of <Z>, for `(rows, qubits)` inputs and flat weights."""
    state, total = x.new_ones(len(x), 1), x.new_zeros(len(x))
    features = encoding_angles(x).unbind(1)
    for move, feature, indices in steps:
        state, z = run_move(move, state, features[feature], weights[list(indices)], noise)
        total = total + z
    return total


@cache
def _transfer_matrices(noise: NoiseModel) -> tuple[Tensor, Tensor]:
    """Return the noisy RY's constant, cosine and sine parts, and the noisy CNOT."""
    ry = np.array([np.diag([1, 0, 1, 0]), np.diag([0, 1, 0, 1]), np.zeros((4, 4))])
    ry[2, 1, 3], ry[2, 3, 1] = 1, -1
    pairs = np.array([np.kron(a, b) for a, b in product(_PAULIS, repeat=2)])
    gate = np.eye(4)[[0, 1, 3, 2]]
    cnot = np.einsum("pij,qji->pq", pairs, gate @ pairs @ gate).real / 4
    each = noise.transfer_matrix(2)
    with torch.inference_mode(False):
        return torch.tensor(noise.transfer_matrix(1) @ ry), torch.tensor(np.kron(each, each) @ cnot)
