"""The state vector by torch, one gate at a time.

It serves GPUs, second derivatives, and calls too small to be worth loading the compiled kernel.
It shares no arithmetic with that kernel, so each checks the other.
"""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import groupby
from operator import mul

import torch
from torch import Tensor

from qmolprop.quantum.angle_table import gate_angles
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES, Gate
from qmolprop.quantum.observables import pauli_masks
from qmolprop.quantum.operators import act, gate_operators

_DIAGONAL = {name for name, kind in GATES.items() if kind.is_diagonal}


def plain_states(circuit: Circuit, x: Tensor, weights: Tensor) -> Tensor:
    """Return the `(rows, 2^n)` complex amplitudes, less the circuit's global phase."""
    n, table = circuit.n_qubits, gate_angles(circuit)
    angles = table.shared(None, weights), table.per_row(x, weights)
    operators = gate_operators(circuit, *angles, lambda name: GATES[name].parts)
    states = torch.eye(1, 2**n, dtype=x.dtype.to_complex(), device=x.device).view(1, *[2] * n)
    phases: dict[tuple[Gate, ...], Tensor] = {}  # a repeated layer's are multiplied out once
    steps = zip(circuit.gates, operators, strict=True)
    for is_diagonal, run in groupby(steps, lambda step: step[0].name in _DIAGONAL):
        gates, matrices = zip(*run, strict=True)
        axes = [[n - qubit for qubit in gate.qubits] for gate in gates]
        if not is_diagonal:
            for matrix, own in zip(matrices, axes, strict=True):
                states = _apply(matrix, states, own)
            continue
        if gates not in phases:
            phases[gates] = reduce(mul, map(partial(_diagonal, n), matrices, axes, strict=True))
        states = states * phases[gates]
    return states.reshape(len(states), 2**n).expand(len(x), -1)


def plain_expectations(states: Tensor, labels: Sequence[str]) -> Tensor:
    """Return the `(rows, labels)` expectations of Pauli strings."""
    basis, values = torch.arange(states.shape[1], device=states.device), []
    for flips, signs, y_count in map(pauli_masks, labels):
        # P|b> = i^(Y count) * sign(b) * |b ^ flips>
        bits = (basis >> qubit for qubit in range(signs.bit_length()) if signs >> qubit & 1)
        parity = sum(bits, start=0 * basis) & 1
        flipped = states[:, basis ^ flips] if flips else states
        overlap = (flipped.conj() * states) @ (1 - 2 * parity).to(states.dtype)
        values.append((1j**y_count * overlap).real)
    return torch.stack(values, dim=1)


def _apply(matrix: Tensor, states: Tensor, axes: list[int]) -> Tensor:
    """Be `act`, in fewer calls where a fixed gate meets one qubit of a single state."""
    shape = states.shape
    if shape[0] == 1 and matrix.shape == (2, 2):
        return (matrix @ states.reshape(2 ** (axes[0] - 1), 2, -1)).view(shape)
    return act(matrix, states, axes)


def _diagonal(n_qubits: int, matrix: Tensor, axes: list[int]) -> Tensor:
    """Return a diagonal gate on one or two qubits, shaped to multiply the states."""
    factors = matrix.diagonal(dim1=-2, dim2=-1)
    if axes != sorted(axes):
        factors = factors[..., [0, 2, 1, 3]]
    shape = [2 if axis in axes else 1 for axis in range(1, n_qubits + 1)]
    return factors.reshape(factors.shape[:-1].numel(), *shape)
