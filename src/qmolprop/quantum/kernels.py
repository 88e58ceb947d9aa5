"""Kernels between encoded rows."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.noisy import Seed
from qmolprop.quantum.expectations import Execution, expectation
from qmolprop.quantum.library import Entanglement, named_feature_map
from qmolprop.quantum.memory import check_memory
from qmolprop.quantum.noise import Noise
from qmolprop.quantum.observables import pauli
from qmolprop.quantum.operators import needs_gradient
from qmolprop.quantum.simulators import exact_overlaps
from qmolprop.quantum.statevector.simulation import as_matrix, as_weights


def fidelity_kernel(
    X: ArrayLike | Tensor,
    Y: ArrayLike | Tensor | None = None,
    reps: int | None = None,
    *,
    feature_map: str | Circuit = "zz",
    weights: ArrayLike | Tensor = (),
    entanglement: Entanglement = "linear",
    noise: Noise = None,
    shots: int | None = None,
    seed: Seed = None,
) -> NDArray[np.float64] | Tensor:
    """K(x, y) = |<phi(x)|phi(y)>|^2, on the rows as they are given.

    `feature_map` is a name, with `reps` (two by default) and `entanglement`, or your own circuit
    with any `weights`. A tensor X gives a differentiable tensor; anything else gives an array.
    """
    circuit, x, y = _prepare(X, Y, feature_map, reps, entanglement)
    execution, w = Execution.of(noise, shots, seed), as_weights(weights, circuit, x)
    if execution.is_exact:
        kernel = exact_overlaps(circuit, x, y, w, execution.noise)
    elif needs_gradient(x, y, w):
        raise InputError("A measured kernel has no gradient. Leave out the shots and the device.")
    else:
        bound = circuit.substitute(weights=w.tolist())
        rows = [None if part is None else part.cpu().double() for part in (x, y)]
        kernel = x.new_tensor(execution.device.overlaps(bound, *rows, shots=execution.shots))
    return kernel if isinstance(X, Tensor) else kernel.detach().numpy()


def projected_kernel(
    X: ArrayLike | Tensor,
    Y: ArrayLike | Tensor | None = None,
    reps: int | None = None,
    *,
    gamma: float = 1.0,
    feature_map: str | Circuit = "zz",
    weights: ArrayLike | Tensor = (),
    entanglement: Entanglement = "linear",
    noise: Noise = None,
    shots: int | None = None,
    seed: Seed = None,
) -> NDArray[np.float64] | Tensor:
    """K(x, y) = exp(-gamma * sum_q ||rho_q(x) - rho_q(y)||^2), over one-qubit reduced states.

    The other arguments are those of `fidelity_kernel`.
    """
    circuit, x, y = _prepare(X, Y, feature_map, reps, entanglement)
    n, rng = circuit.n_qubits, np.random.default_rng(seed)
    labels = [pauli(n, letter, [q]) for q in range(n) for letter in "XYZ"]

    def bloch_vectors(rows: Tensor) -> Tensor:
        return expectation(circuit, labels, rows, weights, noise=noise, shots=shots, seed=rng)

    a = bloch_vectors(x)
    b = a if y is None else bloch_vectors(y)
    squares = a.square().sum(1)[:, None] + b.square().sum(1) - 2 * a @ b.T
    kernel = torch.exp(-gamma / 2 * squares.clamp(min=0))
    return kernel if isinstance(X, Tensor) else kernel.detach().numpy()


def _prepare(
    X: ArrayLike | Tensor,
    Y: ArrayLike | Tensor | None,
    feature_map: str | Circuit,
    reps: int | None,
    entanglement: Entanglement,
) -> tuple[Circuit, Tensor, Tensor | None]:
    x = as_matrix(X)
    if isinstance(feature_map, Circuit):
        if reps is not None or entanglement != "linear":
            raise InputError("reps and entanglement are for named feature maps, not your circuit.")
        circuit = feature_map
    else:
        if reps is not None and reps < 1:
            raise InputError("A feature map needs at least one repetition.")
        circuit = named_feature_map(feature_map, x.shape[1], reps or 2, entanglement)
    y = None if Y is None else as_matrix(Y, circuit).to(x)
    columns = len(x if y is None else y)
    check_memory(24 * len(x) * columns, f"A {len(x):,} by {columns:,} kernel matrix")
    return circuit, as_matrix(x, circuit), y
