"""Expectations from a device, with gradients by the parameter-shift rule."""

from collections.abc import Sequence
from functools import lru_cache
from math import pi, sqrt
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from qmolprop.quantum import angles
from qmolprop.quantum.angle_table import AngleTable
from qmolprop.quantum.angles import Angle
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES

# Shift -> its weight in the derivative. A controlled rotation has two frequencies, so needs four.
_NEAR, _FAR = (sqrt(2) + 1) / sqrt(32), (sqrt(2) - 1) / sqrt(32)
_TWO_SHIFTS = {pi / 2: 0.5, -pi / 2: -0.5}
_FOUR_SHIFTS = {pi / 2: _NEAR, -pi / 2: -_NEAR, 3 * pi / 2: -_FAR, -3 * pi / 2: _FAR}
_ANGLES_PER_CALL = 2**24


class FreeAngles(NamedTuple):
    """A circuit whose every formula has become a feature, and how to compute and shift those."""

    circuit: Circuit
    table: AngleTable
    sources: list[frozenset[str]]
    rules: list[dict[float, float]]


@lru_cache(maxsize=64)
def free_angles(circuit: Circuit) -> FreeAngles:
    """Return the form that devices run. It needs no SDK to understand our formulas."""
    gates, formulas, rules = [], list[Angle](), []
    for gate in circuit.gates:
        if isinstance(gate.angle, Angle):
            kind = GATES[gate.name]
            is_controlled = kind.frequency < 1 and kind.parts[0].any()
            rules.append(_FOUR_SHIFTS if is_controlled else _TWO_SHIFTS)
            formulas.append(gate.angle)
            gate = gate._replace(angle=angles.x[len(formulas) - 1])
        gates.append(gate)
    table = AngleTable(formulas, circuit.n_features, circuit.n_weights)
    return FreeAngles(Circuit(circuit.n_qubits, gates), table, [f.sources for f in formulas], rules)


def measured_expectations(
    device: Any, circuit: Circuit, labels: Sequence[str], x: Tensor, w: Tensor, shots: int | None
) -> Tensor:
    """Return `(rows, labels)` values. The weights are shared, or each row has its own."""
    free = free_angles(circuit)
    trained = {source for source, values in (("x", x), ("w", w)) if values.requires_grad}
    shifts = [
        (column, shift, weight)
        for column, rule in enumerate(free.rules)
        if free.sources[column] & trained
        for shift, weight in rule.items()
    ]

    def measure(rows: np.ndarray) -> np.ndarray:
        return device.expectations(free.circuit, labels, rows, shots, block_rows=len(x))

    return _Shifted.apply(free.table(x, w), measure, shifts)


class _Shifted(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gate_angles: Tensor, measure: Any, shifts: list) -> Tensor:
        ctx.angles, ctx.measure, ctx.shifts = gate_angles.cpu().double().numpy(), measure, shifts
        return gate_angles.new_tensor(measure(ctx.angles))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, slopes: Tensor) -> tuple:
        gradient = np.zeros_like(ctx.angles)
        step = max(1, _ANGLES_PER_CALL // max(1, ctx.angles.size))
        for start in range(0, len(ctx.shifts), step):
            columns, shifts, weights = map(np.array, zip(*ctx.shifts[start:][:step], strict=True))
            shifted = np.repeat(ctx.angles[None], len(columns), axis=0)
            shifted[np.arange(len(columns)), :, columns] += shifts[:, None]
            values = ctx.measure(shifted.reshape(-1, shifted.shape[2]))
            values = values.reshape(len(columns), *slopes.shape)
            changes = (values * slopes.cpu().numpy()).sum(axis=2) * weights[:, None]
            np.add.at(gradient.T, columns, changes)
        return slopes.new_tensor(gradient), None, None
