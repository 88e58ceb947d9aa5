"""Exact, batched and differentiable simulation of a circuit's state vector."""

from collections import defaultdict
from functools import partial
from itertools import groupby

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.memory import check_states
from qmolprop.quantum.statevector.stages import (
    BUILDERS,
    Operator,
    Rotations,
    Stage,
    constant_operator,
    split_stages,
)

_MAX_COLLAPSED_QUBITS = 8  # beyond this a full matrix costs more than its Kronecker factors


class Simulation:
    """A circuit bound to its `(rows, features)`: call it with weights to get the states.

    All that the weights do not touch is computed here, once. States are `(parts, rows, 2^n)`,
    the real part and, unless it is zero, the imaginary one.
    """

    def __init__(self, circuit: Circuit, features: ArrayLike | Tensor) -> None:
        x = as_matrix(features)
        if x.shape[1] != circuit.n_features:
            raise InputError(f"The circuit reads {circuit.n_features} features, not {x.shape[1]}.")
        n, self.n_weights = circuit.n_qubits, circuit.n_weights
        stages = split_stages(circuit.gates, n)
        encoding = next((i for i, s in enumerate(stages) if s.source == "w"), len(stages))
        # Runs of real stages that all rows share are applied to the identity and not to the rows.
        collapse = n <= _MAX_COLLAPSED_QUBITS and len(x) > 2**n
        segments = [
            (shared, list(run))
            for shared, run in groupby(
                stages[encoding:], lambda s: collapse and s.source != "x" and s.kind != "diagonal"
            )
        ]
        working = len(x) * (4 + 2 * encoding * x.requires_grad) + len(set(stages)) * n // 2
        check_states(n, working)
        kept = len(x) * sum(1 if shared else 2 * len(run) for shared, run in segments)
        self._check_room_for_gradients = partial(check_states, n, working + kept)

        if encoding and stages[0][:2] == ("local", "x"):
            states, start = Rotations(stages[:1], n, x).on_zero_state(x), 1
        else:
            states, start = torch.eye(1, 2**n).to(x).expand(1, len(x), -1), 0
        alike = defaultdict(list)
        for stage in dict.fromkeys(stages[start:]):
            alike[stage.kind, stage.source].append(stage)
        fixed: dict[Stage, Operator] = {}
        self._trainable = []
        for (kind, source), group in alike.items():
            if source is None:
                fixed |= {stage: constant_operator(stage, n, x) for stage in group}
            elif source == "x":
                fixed |= zip(group, BUILDERS[kind](group, n, x)(x), strict=True)
            else:
                self._trainable.append((group, BUILDERS[kind](group, n, x)))
        for stage in stages[start:encoding]:
            states = fixed[stage](states)

        self.encoded = states.contiguous()
        self._identity = torch.eye(2**n if collapse else 0).to(x)
        # Stages are numbered once, because hashing their gates on every call would be slow.
        order = [*fixed, *(stage for group, _ in self._trainable for stage in group)]
        number = {stage: position for position, stage in enumerate(order)}
        self._fixed = list(fixed.values())
        self._plan = [(shared, [number[s] for s in run]) for shared, run in segments]

    def __call__(self, weights: Tensor) -> Tensor:
        if weights.shape != (self.n_weights,):
            raise InputError(
                f"The circuit has {self.n_weights} weights, not {list(weights.shape)}."
            )
        if weights.requires_grad:
            self._check_room_for_gradients()
        operators = self._fixed + [op for _, build in self._trainable for op in build(weights)]
        states = self.encoded
        for shared, positions in self._plan:
            result = self._identity if shared else states
            for position in positions:
                result = operators[position](result)
            states = states @ result if shared else result
        return states


def statevector(
    circuit: Circuit, features: ArrayLike | Tensor, weights: ArrayLike | Tensor = ()
) -> Tensor:
    """Return the `(rows, 2^n)` complex amplitudes."""
    simulation = Simulation(circuit, features)
    states = simulation(torch.as_tensor(weights, dtype=simulation.encoded.dtype))
    return torch.complex(states[0], states[1] if len(states) == 2 else torch.zeros_like(states[0]))


def as_matrix(features: ArrayLike | Tensor) -> Tensor:
    """Return a finite 2D tensor: a floating-point tensor as it is, anything else as doubles."""
    if not (isinstance(features, Tensor) and features.is_floating_point()):
        features = torch.tensor(np.array(features, dtype=np.float64))
    if features.ndim != 2 or not features.isfinite().all():
        raise InputError("Features must be a finite matrix of shape (rows, features).")
    return features
