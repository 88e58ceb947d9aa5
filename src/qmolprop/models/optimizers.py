"""SciPy's minimisers, with progress."""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy.optimize
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from qmolprop import progress
from qmolprop.errors import InputError


def minimize(
    loss: Callable[[NDArray, bool], tuple[float, NDArray | None]],
    start: NDArray,
    optimizer: str,
    max_iter: int,
) -> tuple[NDArray[np.float64], int]:
    """Return the best point and the evaluations used.

    `loss(point, with_gradient)` gives the value and, if asked, its gradient.
    """
    uses_gradient = optimizer == "lbfgs"

    # SciPy's matrices are tiny here, and its waiting threads would take the cores from torch's.
    with (
        progress.task(optimizer.upper(), max_iter) as advance,
        _pools().limit(limits=1, user_api="blas"),
    ):

        def evaluate(point: NDArray) -> float | tuple[float, NDArray | None]:
            value, gradient = loss(point, uses_gradient)
            if not np.isfinite(value):
                raise InputError("Training stopped: the loss is not finite.")
            advance(note=f"loss {value:.4g}")
            return (value, gradient) if uses_gradient else value

        if uses_gradient:
            options = {"maxiter": max_iter, "maxfun": max_iter, "maxcor": 30, "ftol": 1e-8}
            result = scipy.optimize.minimize(
                evaluate, start, jac=True, method="L-BFGS-B", options=options
            )
        else:
            options = {"maxiter": max(max_iter, len(start) + 2)}
            result = scipy.optimize.minimize(evaluate, start, method="COBYLA", options=options)
    return result.x, result.nfev


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
