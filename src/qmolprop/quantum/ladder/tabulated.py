"""The sweep of a shallow ladder, with each step's gates multiplied out in advance.

A step is linear in the carried state, and in (1, cos, sin) of each of its angles. So running it
at three values of each angle fixes it for all values. Of the 4^d carried numbers, only those that
can be non-zero and that a later step reads are kept: with noise, 7 at depth 2 and 36 at depth 3.
"""

import math
from functools import lru_cache
from itertools import product

import torch
from torch import Tensor

from qmolprop.quantum.angles import Angle
from qmolprop.quantum.channels import channel_parts
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES
from qmolprop.quantum.ladder.chain import Chain, Links
from qmolprop.quantum.ladder.sweep import Move, advance, plan_sweep
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.operators import turn

ANGLE_OFFSET = math.pi / 2
_ZERO = 1e-13


def tabulate_sweep(ladder: Circuit, depth: int, noise: NoiseModel, like: Tensor) -> Chain:
    """Return a chain of matrices that gives a ladder's sum of <Z>, from arctan x + pi/2."""
    steps = plan_sweep(ladder, max_weights=depth)
    angles = [[ladder.gates[number].angle for number in step.gates] for step in steps]
    weights = [
        [angle.operands[0] for angle in own if isinstance(angle, Angle) and angle.operation == "w"]
        for own in angles
    ]
    width = max(map(len, weights))
    tables = []
    carried: tuple[int, ...] = (0,)
    for step in steps:
        table, carried = _tabulate(step.move, carried, width, noise)
        tables.append(table)
    padded = [own + [0] * (width - len(own)) for own in weights]
    features = [step.wire for step in steps]
    frequencies, phases = _waves(width)
    return Chain(
        Links(
            _pack(tables).to(like),
            torch.tensor(padded, device=like.device),
            frequencies.to(like),
            phases.to(like),
            torch.tensor(features, device=like.device),
        )
    )


def _waves(n_angles: int) -> tuple[Tensor, Tensor]:
    """Return F and p such that cos(angles @ F + p) spans all products of (1, cos, sin)."""
    frequencies = torch.tensor(list(product((0, 1, -1), repeat=n_angles)), dtype=torch.float64).T
    # cos(a - pi/4) and cos(-a - pi/4) span cos a and sin a, and the first wave is exactly 1.
    return frequencies, -math.pi / 4 * frequencies.any(dim=0).double()


@lru_cache(maxsize=256)
def _tabulate(
    move: Move, carried: tuple[int, ...], width: int, noise: NoiseModel
) -> tuple[Tensor, tuple[int, ...]]:
    """Return `(weight waves, 1 + next, carried, feature waves)`, <Z> first, and what is next."""
    points = torch.arange(3, dtype=torch.float64) * 2 * math.pi / 3
    grid = torch.cartesian_prod(*[points] * (width + 1))
    angles = grid.repeat_interleave(len(carried), dim=0)
    basis = torch.eye(4**move.live, dtype=torch.float64)[list(carried)].repeat(len(grid), 1)
    state, z = _run_move(move, basis, angles[:, -1] + ANGLE_OFFSET, angles[:, :-1].T, noise)
    reached = torch.nonzero(state.abs().amax(dim=0) > _ZERO)[:, 0]
    samples = torch.cat([z[:, None], state[:, reached]], dim=1).view(3**width, 3, len(carried), -1)
    frequencies, phases = _waves(width)
    weight_waves = (grid[::3, :-1] @ frequencies + phases).cos()
    feature_waves = torch.stack([torch.ones_like(points), points.cos(), points.sin()], dim=1)
    inverses = torch.linalg.inv(weight_waves), torch.linalg.inv(feature_waves)
    return torch.einsum("wg,fp,gpcn->wncf", *inverses, samples), tuple(reached.tolist())


def _run_move(
    move: Move, state: Tensor, feature: Tensor, weights: Tensor, noise: NoiseModel
) -> tuple[Tensor, Tensor]:
    """Return the next `(rows, 4^live)` state, and the sum of <Z> over the wires that leave."""
    angles = iter([feature, *weights] if move.joins else weights)
    channels = []
    for name, _ in move.gates:
        parts, kind = torch.tensor(channel_parts(name, noise)), GATES[name]
        channels.append(turn(parts, kind.frequency * next(angles)) if kind.has_angle else parts[0])
    state = advance(move, state.view(len(state), 1, *[4] * move.live), channels)
    total = state.new_zeros(len(state))
    for place in move.leaving:
        total = total + state.select(2 + place, 3).reshape(len(state), -1)[:, 0]
        state = state.select(2 + place, 0)
    return state.reshape(len(state), -1), total * (1 - 2 * noise.readout_error)


def _pack(tables: list[Tensor]) -> Tensor:
    """Drop what no later step reads, and carry the running sum of <Z> as number 0."""
    pruned, rows = [], torch.zeros(1, dtype=torch.long)
    for table in reversed(tables):
        read = table[:, rows].abs().amax(dim=(0, 1, 3)) > _ZERO
        pruned.append(table[:, rows][:, :, read])
        rows = torch.cat([rows[:1], 1 + torch.nonzero(read)[:, 0]])
    size = 1 + max(table.shape[2] for table in pruned)
    packed = torch.zeros(len(tables), len(tables[0]), size, size, 3, dtype=torch.float64)
    packed[:, 0, 0, 0, 0] = 1
    for slot, table in zip(packed, reversed(pruned), strict=True):
        slot[:, : table.shape[1], 1 : 1 + table.shape[2]] = table
    return packed.mT.flatten(2).contiguous()
