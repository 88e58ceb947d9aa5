"""Gates as small tensors, and their action on chosen axes of a batch of states."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import linear

from qmolprop.quantum.angle_table import gate_angles
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES


def gate_operators(
    circuit: Circuit, shared: Tensor, per_row: Tensor, parts_of: Callable[[str], NDArray]
) -> list[Tensor]:
    """Return each gate's matrix, or if it reads features a matrix for each row.

    `parts_of` a gate's name gives the matrices that its three waves (1, cos, sin) multiply, or that
    their nine products do. All gates of one name are made together.
    """
    table, groups = gate_angles(circuit), defaultdict(list)
    for number, gate in enumerate(circuit.gates):
        groups[gate.name, table.is_per_row[number]].append(number)
    operators: dict[int, Tensor] = {}
    for (name, is_per_row), numbers in groups.items():
        parts = torch.as_tensor(parts_of(name), device=shared.device)
        parts = parts.to(shared.dtype.to_complex() if parts.is_complex() else shared.dtype)
        if not GATES[name].has_angle:
            operators |= dict.fromkeys(numbers, parts[0])
            continue
        angles = (per_row if is_per_row else shared)[..., [table.columns[n] for n in numbers]]
        matrices = turn(parts, GATES[name].frequency * angles.movedim(-1, 0))
        operators |= zip(numbers, matrices.unbind(), strict=True)
    return [operators[number] for number in range(len(circuit.gates))]


def needs_gradient(*tensors: Tensor | None) -> bool:
    """Say whether autograd will follow any of these."""
    return torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)


def turn(parts: Tensor, phases: Tensor) -> Tensor:
    """Return a matrix for each of these angles, which are already times the gate's frequency."""
    waves = torch.stack([torch.ones_like(phases), phases.cos(), phases.sin()], dim=-1)
    if len(parts) == 9:
        waves = (waves[..., :, None] * waves[..., None, :]).flatten(-2)
    return (waves.to(parts.dtype) @ parts.flatten(1)).unflatten(-1, parts.shape[1:])


def act(matrix: Tensor, states: Tensor, axes: Sequence[int]) -> Tensor:
    """Apply a matrix, or one for each row, to these axes of `(rows, ...)` states."""
    last = tuple(range(-len(axes), 0))
    moved = states.movedim(tuple(axes), last)
    size = matrix.shape[-1]
    if matrix.ndim == 2:
        acted = linear(moved.reshape(-1, size), matrix).view(moved.shape)
    else:
        acted = moved.reshape(len(moved), moved.shape[1:].numel() // size, size) @ matrix.mT
        acted = acted.view(len(acted), *moved.shape[1:])
    return acted.movedim(last, tuple(axes))
