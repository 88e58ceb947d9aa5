"""Kernels between encoded rows."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.active import active_device
from qmolprop.quantum.library import FEATURE_MAPS
from qmolprop.quantum.memory import check_memory
from qmolprop.quantum.observables import Seed, expectation, frequencies, pauli
from qmolprop.quantum.statevector.simulation import Simulation, as_matrix


def fidelity_kernel(
    X: ArrayLike | Tensor,
    Y: ArrayLike | Tensor | None = None,
    reps: int = 2,
    *,
    feature_map: str = "zz",
    entanglement: str = "linear",
    shots: int | None = None,
    seed: Seed = None,
) -> NDArray[np.float64] | Tensor:
    """K(x, y) = |<phi(x)|phi(y)>|^2, on the rows as they are given.

    A tensor X gives a differentiable tensor; anything else gives an array.
    """
    circuit, x, y = _prepare(X, Y, feature_map, reps, entanglement)
    if device := active_device():
        return device.overlaps(circuit, x.numpy(), None if Y is None else y.numpy())
    left = Simulation(circuit, x).encoded
    right = left if Y is None else Simulation(circuit, y).encoded
    columns = torch.cat(list(right), dim=1).T
    kernel = (torch.cat(list(left), dim=1) @ columns).square_()
    if len(left) == 2:
        imaginary = torch.cat([-left[1], left[0]], dim=1) @ columns
        kernel.addcmul_(imaginary, imaginary)
    if shots is not None:
        kernel = frequencies(kernel, shots, seed)
        if Y is None:  # each pair is measured once
            kernel = kernel.triu() + kernel.triu(1).T
    return kernel if isinstance(X, Tensor) else kernel.detach().numpy()


def projected_kernel(
    X: ArrayLike | Tensor,
    Y: ArrayLike | Tensor | None = None,
    reps: int = 2,
    *,
    gamma: float = 1.0,
    feature_map: str = "zz",
    entanglement: str = "linear",
    shots: int | None = None,
    seed: Seed = None,
) -> NDArray[np.float64] | Tensor:
    """K(x, y) = exp(-gamma * sum_q ||rho_q(x) - rho_q(y)||^2), over one-qubit reduced states."""
    circuit, x, y = _prepare(X, Y, feature_map, reps, entanglement)
    n, rng = circuit.n_qubits, np.random.default_rng(seed)
    labels = [pauli(n, letter, [q]) for q in range(n) for letter in "XYZ"]
    a = expectation(circuit, labels, x, shots=shots, seed=rng)
    b = a if Y is None else expectation(circuit, labels, y, shots=shots, seed=rng)
    squares = a.square().sum(1)[:, None] + b.square().sum(1) - 2 * a @ b.T
    kernel = torch.exp(-gamma / 2 * squares.clamp(min=0))
    return kernel if isinstance(X, Tensor) else kernel.detach().numpy()


def _prepare(
    X: ArrayLike | Tensor, Y: ArrayLike | Tensor | None, name: str, reps: int, entanglement: str
) -> tuple[Circuit, Tensor, Tensor]:
    check_choice("feature map", name, FEATURE_MAPS)
    if reps < 1:
        raise InputError("A feature map needs at least one repetition.")
    x = as_matrix(X)
    y = x if Y is None else as_matrix(Y).to(x)
    check_memory(24 * len(x) * len(y), f"A {len(x):,} by {len(y):,} kernel matrix")
    return FEATURE_MAPS[name](x.shape[1], reps, entanglement), x, y
