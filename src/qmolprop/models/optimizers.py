"""The minimisers of variational models and kernel machines, with progress."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.optimize
from numpy.typing import NDArray

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.parallel import one_blas_thread

# From a point, and whether its gradient is wanted, to the value and that gradient.
Loss = Callable[[NDArray, bool], tuple[float, NDArray | None]]
_ADAM_MEMORY = 0.9, 0.99  # of the gradient and of its square
_SPSA_REACH = 0.1  # radians


class Minimum(NamedTuple):
    """Where a minimiser ended, and the loss at each of its evaluations."""

    point: NDArray[np.float64]
    history: list[float]


def minimize(
    loss: Loss, start: NDArray, optimizer: str, max_iter: int, learning_rate: float = 0.1
) -> Minimum:
    """Run `lbfgs`, `cobyla`, or Adam on the gradients that `loss` estimates (`adam` or `spsa`)."""
    history: list[float] = []
    # SciPy's matrices are tiny here, and its waiting threads would take the cores from torch's.
    with (
        progress.task(optimizer.upper(), max_iter) as advance,
        one_blas_thread(),
    ):

        def evaluate(point: NDArray, with_gradient: bool = True) -> tuple[float, NDArray | None]:
            value, gradient = loss(point, with_gradient)
            if not np.isfinite(value):
                raise InputError("Training stopped: the loss is not finite.")
            history.append(value)
            advance(note=f"loss {value:.4g}")
            return value, gradient

        if not len(start):
            evaluate(point := start, False)
        elif optimizer == "lbfgs":
            options = {"maxiter": max_iter, "maxfun": max_iter, "maxcor": 30, "ftol": 1e-8}
            point = scipy.optimize.minimize(
                evaluate, start, jac=True, method="L-BFGS-B", options=options
            ).x
        elif optimizer == "cobyla":
            options = {"maxiter": max(max_iter, len(start) + 2)}
            point = scipy.optimize.minimize(
                lambda at: evaluate(at, False)[0], start, method="COBYLA", options=options
            ).x
        else:
            point = _adam(evaluate, start, max_iter, learning_rate)
    return Minimum(point, history)


def spsa_offset(n_weights: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return a random step d. A gradient's estimate is then (f(w + d) - f(w - d)) / (2 d)."""
    return rng.choice(np.array([-_SPSA_REACH, _SPSA_REACH]), n_weights)


def _adam(evaluate: Callable, start: NDArray, n_steps: int, learning_rate: float) -> NDArray:
    """The rate falls to zero, which averages out the noise of batches and shots."""
    point, mean, square = start.copy(), np.zeros_like(start), np.zeros_like(start)
    first, second = _ADAM_MEMORY
    for step in range(1, n_steps + 1):
        _, gradient = evaluate(point)
        mean += (1 - first) * (gradient - mean)
        square += (1 - second) * (gradient**2 - square)
        direction = mean / (1 - first**step) / (np.sqrt(square / (1 - second**step)) + 1e-8)
        point = point - learning_rate * (1 - (step - 1) / n_steps) * direction
    return point
