"""Many angles at once, as tensors that carry gradients."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.angles import ARITHMETIC, SOURCES, Angle, Value, formula_steps
from qmolprop.quantum.circuit import Circuit


class AngleTable:
    """Evaluates formulas with one tensor operation for all steps of one kind and depth."""

    def __init__(self, angles: Sequence[Value], n_features: int, n_weights: int) -> None:
        steps, depths = list(formula_steps(angles)), dict[Any, int]()
        column: dict[Value, int] = {}
        groups = defaultdict(list)
        for step in steps:
            if step.operation in SOURCES:
                column[step] = step.operands[0] + n_features * (step.operation == "w")
            else:
                depths[step] = 1 + max(depths.get(operand, 0) for operand in step.operands)
                groups[depths[step], step.operation].append(step)
        values = [*angles, *(operand for step in depths for operand in step.operands)]
        self._constants = list(dict.fromkeys(v for v in values if not isinstance(v, Angle)))
        order = [*self._constants, *(step for key in sorted(groups) for step in groups[key])]
        column |= {value: n_features + n_weights + place for place, value in enumerate(order)}

        def columns(values: Sequence[Value]) -> NDArray[np.int64]:
            return np.array([column[value] for value in values], dtype=np.int64)

        self._steps: list[tuple[Callable, list[NDArray]]] = [
            (
                ARITHMETIC.get(operation) or getattr(torch, operation),
                [columns(each) for each in zip(*(step.operands for step in group), strict=True)],
            )
            for (_, operation), group in sorted(groups.items())
        ]
        self._outputs = columns(angles)
        self.reads_weights = any(step.operation == "w" for step in steps)
        # If the angles are bare inputs, their places among the features and then the weights.
        self.selection = None if order else self._outputs
        self._n_weights = n_weights
        self._is_identity = not order and self._outputs.tolist() == [*range(n_features + n_weights)]

    def __call__(self, features: Tensor | None, weights: Tensor) -> Tensor:
        """Return `(rows, angles)`, or with no features `(angles,)`. Weights may differ by row."""
        if features is not None and not len(self._outputs):
            return features[:, :0]
        values = weights
        if features is not None:
            weights = weights if self.reads_weights else features.new_zeros(self._n_weights)
            values = torch.cat([features, weights.expand(len(features), -1)], dim=1)
        if self._is_identity:
            return values
        if self._constants:
            constants = values.new_tensor(self._constants).expand(*values.shape[:-1], -1)
            values = torch.cat([values, constants], dim=-1)

        def take(columns: NDArray) -> Tensor:
            return values.index_select(-1, torch.as_tensor(columns, device=values.device))

        for function, operands in self._steps:
            values = torch.cat([values, function(*map(take, operands))], dim=-1)
        angles = take(self._outputs)
        if self._steps and not angles.isfinite().all():
            raise InputError("An angle of the circuit is not finite for these inputs.")
        return angles


class GateAngles(NamedTuple):
    """The angles of a circuit's gates: those that all rows share, and those that read features.

    `columns` gives each gate its place in one of the two tables, or -1 if it takes no angle.
    """

    shared: AngleTable
    per_row: AngleTable
    is_per_row: list[bool]
    columns: list[int]


@lru_cache(maxsize=64)
def gate_angles(circuit: Circuit) -> GateAngles:
    """Return the tables of a circuit."""
    is_per_row = [isinstance(angle, Angle) and "x" in angle.sources for angle in circuit.angles]
    tables: dict[bool, list] = {False: [], True: []}
    columns = []
    for angle, table in zip(circuit.angles, is_per_row, strict=True):
        columns.append(-1 if angle is None else len(tables[table]))
        tables[table] += [] if angle is None else [angle]
    return GateAngles(
        AngleTable(tables[False], 0, circuit.n_weights),
        AngleTable(tables[True], circuit.n_features, circuit.n_weights),
        is_per_row,
        columns,
    )
