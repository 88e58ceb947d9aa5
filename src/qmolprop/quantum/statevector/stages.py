"""Runs of gates that act on a batch of state vectors in one or a few tensor operations.

States are `(parts, rows, 2^n)`: one part while they are real, then a real and an imaginary one.
Every gate but RZ and RZZ is real, so no product is ever a complex one.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import torch
from torch import Tensor

from qmolprop.quantum.circuit import Angle, Gate

Operator = Callable[[Tensor], Tensor]
_KINDS = {"h": "local", "ry": "local", "rz": "diagonal", "rzz": "diagonal", "cx": "permutation"}
# Qubits in one Kronecker factor: wide when all rows share it, narrow when each has its own.
_SHARED_FACTOR, _ROW_FACTOR = 6, 3


class Stage(NamedTuple):
    """Gates of one kind whose angles have one source (None if they have no angle)."""

    kind: str
    source: str | None
    gates: tuple[Gate, ...]


def split_stages(gates: Iterable[Gate], n_qubits: int) -> list[Stage]:
    """Group consecutive gates. A local stage has at most one gate on each qubit.

    Where a layer of trained rotations is one matrix, it takes in the CNOTs that follow it.
    """
    runs: list[tuple[tuple[str, str | None], list[Gate]]] = []
    for gate in gates:
        key = (_KINDS[gate.name], gate.angle.source if gate.angle else None)
        last_key, run = runs[-1] if runs else (None, [])
        if gate.name == "cx" and last_key == ("local", "w"):
            fits = n_qubits <= _SHARED_FACTOR
        else:
            clash = key[0] == "local" and any(
                g.qubits == gate.qubits or g.name == "cx" for g in run
            )
            fits = key == last_key and not clash
        if fits:
            run.append(gate)
        else:
            runs.append((key, [gate]))
    return [Stage(*key, tuple(run)) for key, run in runs]


class AngleTable:
    """Evaluates many angles at once: `(..., values)` to `(..., angles)`. None gives zero."""

    def __init__(self, angles: Sequence[Angle | None], like: Tensor) -> None:
        known = [angle or Angle("w", (0,), 0.0) for angle in angles]
        # Factor f of every angle is slope * value + offset; a missing factor is 1.
        self.factors = []
        for f in range(max(len(angle.indices) for angle in known)):
            terms = []
            for angle in known:
                scale = 1.0 if f else angle.scale
                has = f < len(angle.indices)
                terms.append((angle.indices[f], scale, -scale * angle.shift) if has else (0, 0, 1))
            index, slope, offset = zip(*terms, strict=True)
            self.factors.append(
                (like.new_tensor(index, dtype=torch.long), *map(like.new_tensor, (slope, offset)))
            )

    def __call__(self, values: Tensor) -> Tensor:
        first, *others = (
            torch.addcmul(offset, values.index_select(-1, index), slope)
            for index, slope, offset in self.factors
        )
        return math.prod(others, start=first)


class Rotations:
    """Builds the operators of several RY stages together, as Kronecker factors.

    Entry (i, j) of a product of RY gates is amplitude i XOR j of the state that it makes from
    |0...0>, up to a sign. So one look-up in those states gives every stage's matrix.
    """

    def __init__(self, stages: Sequence[Stage], n_qubits: int, like: Tensor) -> None:
        on_qubit = [{g.qubits[0]: g.angle for g in stage.gates if g.angle} for stage in stages]
        self.angles = AngleTable([s.get(q) for s in on_qubit for q in range(n_qubits)], like)
        groups = _split(n_qubits, _SHARED_FACTOR if stages[0].source == "w" else _ROW_FACTOR)
        self.widths = [len(group) for group in groups]
        self.phases, self.lookups = [], []
        for width in self.widths:
            size = 2**width
            i = torch.arange(size, device=like.device)[:, None]
            j = torch.stack([_origins(stage, width, like) for stage in stages])[:, None]
            negative = sum((i & ~j) >> bit for bit in range(width)) & 1
            self.lookups.append(((i ^ j) + size * negative).flatten(1))
            # A qubit gives a cosine where its bit is 0 and a sine where it is 1. The second half
            # of the table is the first one negated.
            quarter_turns = (i.T >> i[:width] & 1).repeat(1, 2)
            quarter_turns[0, size:] += 2
            self.phases.append(quarter_turns.to(like) * (-math.pi / 2))

    def __call__(self, values: Tensor) -> list[Operator]:
        factors = []
        for table, lookup in zip(self._amplitudes(values), self.lookups, strict=True):
            entries = table.gather(-1, lookup.expand(*table.shape[:-1], -1))
            factors.append(entries.unflatten(-1, (table.shape[-1] // 2, -1)).unbind(-3))
        return [partial(_apply_factors, stage) for stage in zip(*factors, strict=True)]

    def on_zero_state(self, values: Tensor) -> Tensor:
        """Return the first stage's product state for each row of `values`."""
        parts = (table[:, 0].chunk(2, dim=-1)[0] for table in self._amplitudes(values))
        return reduce(lambda low, high: (high[:, :, None] * low[:, None]).flatten(1), parts)[None]

    def _amplitudes(self, values: Tensor) -> list[Tensor]:
        """Return each factor's `(..., stages, 2 size)` state from |0...0>, then its negative."""
        angles = self.angles(values).unflatten(-1, (-1, sum(self.widths), 1))
        return [
            torch.add(phases, group, alpha=0.5).cos().prod(dim=-2)
            for phases, group in zip(self.phases, angles.split(self.widths, dim=-2), strict=True)
        ]


class Phases:
    """Builds the operators of several RZ and RZZ stages."""

    def __init__(self, stages: Sequence[Stage], n_qubits: int, like: Tensor) -> None:
        self.tables = [
            (
                AngleTable([gate.angle for gate in stage.gates], like),
                -0.5 * parity_signs([gate.qubits for gate in stage.gates], n_qubits, like),
            )
            for stage in stages
        ]

    def __call__(self, values: Tensor) -> list[Operator]:
        phases = (angles(values) @ signs for angles, signs in self.tables)
        return [partial(_apply_phase, phase.cos(), phase.sin()) for phase in phases]


BUILDERS: dict[str, type[Rotations] | type[Phases]] = {"local": Rotations, "diagonal": Phases}


def constant_operator(stage: Stage, n_qubits: int, like: Tensor) -> Operator:
    """Return the operator of a stage of Hadamard gates or of CNOTs."""
    if stage.kind == "local":
        matrices = [torch.eye(2).to(like)] * n_qubits
        for gate in stage.gates:
            matrices[gate.qubits[0]] = like.new_tensor([[1, 1], [1, -1]]) / math.sqrt(2)
        groups = _split(n_qubits, _SHARED_FACTOR)
        return partial(
            _apply_factors, [reduce(torch.kron, (matrices[q] for q in reversed(g))) for g in groups]
        )
    origins = _origins(stage, n_qubits, like)
    return lambda states: states.gather(-1, origins.expand(states.shape))


def parity_signs(subsets: Sequence[Sequence[int]], n_qubits: int, like: Tensor) -> Tensor:
    """Return `(subsets, 2^n)`: the diagonal of Z on each subset of qubits."""
    basis = torch.arange(2**n_qubits, device=like.device)
    bits = (sum((basis >> q for q in subset), start=0 * basis) & 1 for subset in subsets)
    return torch.stack([1 - 2 * bit.to(like.dtype) for bit in bits])


def _origins(stage: Stage, n_qubits: int, like: Tensor) -> Tensor:
    """Return the basis state that the stage's CNOTs take to each basis state."""
    origins = torch.arange(2**n_qubits, device=like.device)
    for control, target in (gate.qubits for gate in reversed(stage.gates) if gate.name == "cx"):
        origins = origins ^ ((origins >> control & 1) << target)
    return origins


def _split(n_qubits: int, most: int) -> list[range]:
    """Cut the qubits into the fewest groups of about one size, lowest first."""
    size = math.ceil(n_qubits / math.ceil(n_qubits / most))
    return [range(start, min(start + size, n_qubits)) for start in range(0, n_qubits, size)]


def _apply_factors(factors: Sequence[Tensor], states: Tensor) -> Tensor:
    if len(factors) == 1 and factors[0].ndim == 2:
        return states @ factors[0]
    for factor in factors:
        # Act on the lowest qubits and move them to the top; a full round restores the order.
        blocks = states.unflatten(-1, (-1, factor.shape[-1]))
        states = (factor.mT @ blocks.mT).flatten(-2)
    return states


def _apply_phase(cos: Tensor, sin: Tensor, states: Tensor) -> Tensor:
    if len(states) == 1:
        return torch.cat([states * cos, states * sin])
    real, imag = states
    return torch.stack(
        [(real * cos).addcmul_(imag, sin, value=-1), (real * sin).addcmul_(imag, cos)]
    )
