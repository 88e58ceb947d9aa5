"""Support vector regression with a classical or a quantum kernel, at any number of rows."""

from typing import Self

import numpy as np
import sklearn.svm
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, gen_batches

from qmolprop.models.base import Regressor
from qmolprop.models.optimizers import minimize
from qmolprop.models.scaling import distinct_rows
from qmolprop.models.settings import Seed

_MAX_EXACT_ROWS = 6000
_MAX_LANDMARKS = 1500
_MAX_FEATURE_ENTRIES = 10**8
_ROWS_PER_PASS = 2000
_REPEATED_ROWS = 12
_SMOOTHING = 0.02  # of the loss's corners, in standard deviations of the target


class KernelRegressor(Regressor):
    """y = kernel(x, support_) @ dual_coef_ + intercept_, by the epsilon-insensitive loss.

    Up to 6,000 rows libsvm solves the dual problem. Beyond, no N x N matrix is made: the primal
    problem is solved over up to 1,500 of the distinct rows (all of them, if there are no more).
    """

    C: float
    epsilon: float
    random_state: Seed

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        """Return the kernel between rows that `scaler_` has transformed."""
        raise NotImplementedError

    def _fit_scaler(self, X: NDArray, y: NDArray) -> BaseEstimator:
        raise NotImplementedError

    def fit(self, X: NDArray, y: NDArray) -> Self:
        """Fit on standardised targets, so `epsilon` is in their standard deviations."""
        X, y = self._check_fit(X, y)
        self.scaler_ = self._fit_scaler(X, y)
        offset, scale = y.mean(), y.std() or 1.0
        distinct, row = distinct_rows(X)
        solve = self._solve_dual if len(y) <= _MAX_EXACT_ROWS else self._solve_primal
        support, coef, intercept = solve(
            self.scaler_.transform(distinct), row, (y - offset) / scale
        )
        self.support_, self.dual_coef_ = support, coef * scale
        self.intercept_ = float(intercept * scale + offset)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return one value a row."""
        distinct, row = distinct_rows(self._check_predict(X))
        return (self._project(self.scaler_.transform(distinct), self.support_, self.dual_coef_)
                + self.intercept_)[row]  # fmt: skip

    @property
    def _has_noisy_kernel(self) -> bool:
        return False

    def _shot_noise(self, points: NDArray) -> float:
        """Return about twice the largest eigenvalue of the kernel's error, from a few repeats.

        A ridge of this size keeps the coefficients from amplifying the next measurement's error.
        """
        few = points[:: max(1, len(points) // _REPEATED_ROWS)]
        change = self.kernel_matrix(few) - self.kernel_matrix(few)
        return float(3 * np.sqrt(len(points) * np.square(change).mean()))

    def _project(self, points: NDArray, support: NDArray, onto: NDArray) -> NDArray:
        """Return kernel(points, support) @ onto, a block of rows at a time."""
        result = np.zeros((len(points), *onto.shape[1:]))
        for rows in gen_batches(len(points), _ROWS_PER_PASS) if len(support) else ():
            result[rows] = self.kernel_matrix(points[rows], support) @ onto
        return result

    def _solve_dual(self, points: NDArray, row: NDArray, y: NDArray) -> tuple:
        machine = sklearn.svm.SVR(kernel="precomputed", C=self.C, epsilon=self.epsilon)
        # Copying a large matrix into the rows' order takes longer than computing it.
        is_distinct = len(points) == len(row)
        kernel = self.kernel_matrix(points[row] if is_distinct else points)
        if self._has_noisy_kernel:
            values, vectors = np.linalg.eigh(kernel)
            kernel = vectors * (values.clip(min=0) + self._shot_noise(points)) @ vectors.T
        machine.fit(kernel if is_distinct else kernel[np.ix_(row, row)], y)
        coef = np.bincount(row[machine.support_], machine.dual_coef_[0], len(points))
        return points[coef != 0], coef[coef != 0], machine.intercept_[0]

    def _solve_primal(self, points: NDArray, row: NDArray, y: NDArray) -> tuple:
        count = min(_MAX_LANDMARKS, max(100, _MAX_FEATURE_ENTRIES // len(points)))
        landmarks = check_random_state(self.random_state).permutation(points)[:count]
        values, vectors = np.linalg.eigh(self.kernel_matrix(landmarks))
        noise = self._shot_noise(landmarks) if self._has_noisy_kernel else 0.0
        keep = values > max(1e-8 * values[-1], -2 * values[0], noise)
        basis = vectors[:, keep] / np.sqrt(values[keep])  # orthonormal in the kernel's space
        features = torch.from_numpy(self._project(points, landmarks, basis))
        # Unit curvature in every direction lets L-BFGS finish in a hundred steps.
        shares, strength = torch.tensor(np.bincount(row) / len(y)), 1 / (self.C * len(y))
        mean = shares @ features
        features -= mean
        curvature, turn = torch.linalg.eigh(features.T @ (features * shares[:, None]))
        whiten = turn / (curvature.clamp(min=0) + strength).sqrt()
        targets, rows = torch.tensor(y), torch.tensor(row)

        def loss(values: NDArray, _: bool) -> tuple[float, NDArray]:
            point = torch.tensor(values, requires_grad=True)
            w = whiten @ point[1:]
            errors = (features @ w + point[0]).index_select(0, rows) - targets
            excess = torch.nn.functional.softplus(errors.abs() - self.epsilon, beta=1 / _SMOOTHING)
            total = excess.mean() + strength / 2 * w.square().sum()
            return total.item(), torch.autograd.grad(total, point)[0].numpy()

        best, _ = minimize(loss, np.zeros(1 + basis.shape[1]), "lbfgs", 150)
        w = whiten.numpy() @ best[1:]
        return landmarks, basis @ w, best[0] - mean.numpy() @ w
