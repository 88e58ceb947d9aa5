"""The conformal quantile."""

import math

import numpy as np
from numpy.typing import ArrayLike

COVERAGE = 0.9


def conformal_quantile(scores: ArrayLike, coverage: float = COVERAGE) -> float:
    """Return the ceil((n + 1) * coverage)-th smallest score, or infinity if there are too few.

    A new score, exchangeable with these, is no larger with at least that probability.
    """
    ordered = np.sort(scores)
    rank = math.ceil(round((len(ordered) + 1) * coverage, 9))
    return float(ordered[rank - 1]) if rank <= len(ordered) else math.inf
