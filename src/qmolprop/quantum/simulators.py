"""Which exact simulator is cheapest for a circuit."""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum import density, memory
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.density import DensitySimulation, noisy_overlaps
from qmolprop.quantum.ladder.sweep import Sweep, window
from qmolprop.quantum.noise import IDEAL, NoiseModel
from qmolprop.quantum.operators import needs_gradient
from qmolprop.quantum.separated import Separated, qubit_groups
from qmolprop.quantum.statevector.simulation import Simulation

_MAX_NARROW_QUBITS, _MAX_NARROW_NOISY_QUBITS = 12, 6  # a sweep's many small calls cost more
_MIN_SEPARATED_NUMBERS = 2**19  # in all rows' states: fewer cost less than a call for each group
_BLOCK = 256  # rows and columns of a kernel matrix
_KERNEL_SPEED = 64  # the compiled kernel's, for each number of the state, over the sweep's


def exact_simulation(
    circuit: Circuit, x: Tensor, noise: NoiseModel
) -> Simulation | DensitySimulation | Sweep | Separated:
    """Return the circuit bound to its rows. Each kind has `expectations(weights, labels)`."""
    n = circuit.n_qubits
    numbers = max(len(x), 16) * (2 if noise == IDEAL else 4) ** n
    if numbers >= _MIN_SEPARATED_NUMBERS and len(groups := qubit_groups(circuit)) > 1:
        return Separated(groups, lambda part: exact_simulation(part, x, noise))
    if noise == IDEAL:
        if n <= _MAX_NARROW_QUBITS:
            return Simulation(circuit, x)
        is_shallow = _KERNEL_SPEED * 4 ** window(circuit) < 2 ** min(n, memory.MAX_QUBITS + 4)
        return Sweep(circuit, x, noise) if is_shallow else Simulation(circuit, x)
    is_wide = n > _MAX_NARROW_NOISY_QUBITS
    if window(circuit) < (min(n - 2, density.MAX_QUBITS + 1) if is_wide else min(n - 1, 2)):
        return Sweep(circuit, x, noise)
    return DensitySimulation(circuit, x, noise)


def exact_overlaps(
    circuit: Circuit, A: Tensor, B: Tensor | None, weights: Tensor, noise: NoiseModel
) -> Tensor:
    """Return the fidelity kernel between the rows of A and those of B, or of A again."""
    if noise != IDEAL:
        kernel = noisy_overlaps(circuit, A, A if B is None else B, weights, noise)
        return kernel if B is not None else mirrored(kernel)
    left = Simulation(circuit, A).states(weights)
    right = left if B is None else Simulation(circuit, B).states(weights)
    if needs_gradient(left, right) or not left.is_cpu:
        return _squared_overlaps(left, right)
    # Blocks stay in the cache, and NumPy's large arrays get their pages sooner than torch's.
    kernel = torch.from_numpy(np.empty((len(left), len(right)), A.detach().numpy().dtype))
    for top, side in product(range(0, len(left), _BLOCK), range(0, len(right), _BLOCK)):
        rows, columns = slice(top, top + _BLOCK), slice(side, side + _BLOCK)
        is_known = B is None and side < top
        kernel[rows, columns] = (
            kernel[columns, rows].T if is_known else _squared_overlaps(left[rows], right[columns])
        )
    return kernel


def _squared_overlaps(left: Tensor, right: Tensor) -> Tensor:
    turned = torch.view_as_real(torch.cat([left, 1j * left])).flatten(1)
    real, imaginary = (turned @ torch.view_as_real(right).flatten(1).T).tensor_split(2)
    return torch.addcmul(real * real, imaginary, imaginary)


def mirrored(kernel: Tensor) -> Tensor:
    """Return the matrix as it is measured: each pair once, and no row against itself."""
    upper = kernel.triu(1)
    return upper + upper.T + torch.eye(len(kernel)).to(kernel)


def refuse_tracing(x: Tensor) -> None:
    """Raise `InputError` for the empty tensors of `torch.export`, which would spoil our caches."""
    if type(x) is not Tensor and torch.compiler.is_compiling():
        raise InputError("torch.export cannot trace a circuit. Use qmolprop.export for it.")
