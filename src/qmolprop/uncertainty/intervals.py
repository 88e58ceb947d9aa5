"""The conformal quantile, and the scale that lets an interval follow the doubt."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

COVERAGE = 0.9


def conformal_quantile(scores: ArrayLike, coverage: float = COVERAGE) -> float:
    """Return the ceil((n + 1) * coverage)-th smallest score, or infinity if there are too few.

    A new score, exchangeable with these, is no larger with at least that probability.
    """
    ordered = np.sort(scores)
    rank = math.ceil(round((len(ordered) + 1) * coverage, 9))
    return float(ordered[rank - 1]) if rank <= len(ordered) else math.inf


def doubt_weights(doubts: NDArray, errors: NDArray) -> NDArray:
    """Return the non-negative weights that make `doubts @ weights` the likeliest Laplace scale."""
    from scipy.optimize import minimize  # slow to import, and predicting does not need it

    errors = errors.clip(max=np.quantile(errors, 0.99))  # a few labels are plainly wrong

    def loss(weights: NDArray) -> float:
        scale = doubts @ weights
        return float(np.mean(np.log(scale) + errors / scale))

    bounds = [(0, None)] * (doubts.shape[1] - 1) + [(0.01, None)]
    return minimize(loss, np.full(doubts.shape[1], 0.1), bounds=bounds).x
