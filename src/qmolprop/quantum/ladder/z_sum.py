"""The amine paper's circuit: the sum of <Z> after a ladder of RY and CNOT."""

from functools import lru_cache

import torch
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.expectations import Execution, Expectations
from qmolprop.quantum.ladder.chain import Chain
from qmolprop.quantum.ladder.tabulated import ANGLE_OFFSET, tabulate_sweep
from qmolprop.quantum.library import angle_encoding, ladder
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.observables import each_z

MAX_QUBITS = 2000
MAX_DEPTH = 200
_MAX_TABULATED_DEPTH = 3  # a table grows 40-fold with each layer


def encoding_angles(x: Tensor) -> Tensor:
    """Return arctan x + pi/2: the angles by which any numbers enter a head."""
    return x.atan() + ANGLE_OFFSET


@lru_cache(maxsize=32)
def ladder_circuit(n_qubits: int, depth: int, entangled: bool = True) -> Circuit:
    """RY(x) on each qubit, then `depth` layers of RY(w) and CNOT 0-1, 1-2, ..."""
    check_ladder(n_qubits, depth)
    return angle_encoding(n_qubits) + ladder(n_qubits, depth, "linear" if entangled else "none")


def check_ladder(n_qubits: int, depth: int) -> None:
    """Raise `InputError` unless the size is within the limits."""
    if not (1 <= n_qubits <= MAX_QUBITS and 1 <= depth <= MAX_DEPTH):
        raise InputError(
            f"A quantum head takes 1 to {MAX_QUBITS} qubits and a depth of 1 to {MAX_DEPTH}."
        )


def ladder_z_sum(x: Tensor, weights: Tensor, entangled: bool, execution: Execution) -> Tensor:
    """Return sum_q <Z_q> for `(rows, qubits)` inputs and `(depth, qubits)` weights.

    A device also takes weights for each row, `(rows, depth, qubits)`.
    """
    depth, n = weights.shape[-2:]
    if execution.is_exact and depth <= _MAX_TABULATED_DEPTH:
        return _chain(depth, n, execution.noise, entangled, x.dtype, x.device)(x, weights)
    circuit = ladder_circuit(n, depth, entangled)
    values = Expectations(circuit, each_z(n), encoding_angles(x), execution)
    return values(weights.flatten(-2)).sum(dim=1)


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # what is cached must also serve later calls that need gradients
def _chain(
    depth: int, n: int, noise: NoiseModel, entangled: bool, dtype: torch.dtype, device: torch.device
) -> Chain:
    like = torch.zeros(0, dtype=dtype, device=device)
    return tabulate_sweep(ladder_circuit(n, depth, entangled), depth, noise, like)
