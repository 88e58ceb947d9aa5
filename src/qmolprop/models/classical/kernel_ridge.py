"""Kernel ridge regression, for `auto`'s blend."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from sklearn.metrics.pairwise import euclidean_distances

from qmolprop.models.kernel_regressor import KernelRegressor
from qmolprop.models.scaling import Reducer
from qmolprop.models.settings import Positive, Seed


class KernelRidge(KernelRegressor):
    """Ridge regression with a Matern kernel, which is rougher than the RBF one and decays slower.

    The ridge is 1 / `C`. Beyond 6,000 rows the loss is the absolute error.
    """

    epsilon = 0.0

    def __init__(
        self, *, C: Positive = 200.0, length: Positive = 2.0, random_state: Seed = 0
    ) -> None:
        self.C = C
        self.length = length
        self.random_state = random_state

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        distance = euclidean_distances(A, B) / (self.length * np.sqrt(A.shape[1]))
        return (1 + distance) * np.exp(-distance)

    def _fit_scaler(self, X: NDArray, y: NDArray) -> Reducer:
        return Reducer(None).fit(X, y)

    def _solve_dual(self, points: NDArray, row: NDArray, y: NDArray) -> tuple:
        counts, kernel = np.bincount(row), self.kernel_matrix(points)
        kernel[np.diag_indices_from(kernel)] += 1 / (self.C * counts)
        return points, cho_solve(cho_factor(kernel), np.bincount(row, y) / counts), 0.0
