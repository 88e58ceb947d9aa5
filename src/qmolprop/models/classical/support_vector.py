"""Support vector regression with a classical or a quantum kernel, at any number of rows."""

from collections.abc import Callable
from typing import Self

import numpy as np
import sklearn.svm
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qmolprop.errors import check_choice
from qmolprop.models.optimizers import minimize
from qmolprop.models.scaling import QubitScaler, Reducer, auto_bandwidth, distinct_rows
from qmolprop.quantum import fidelity_kernel, projected_kernel
from qmolprop.quantum.memory import check_states

_MAX_EXACT_ROWS = 6000
_MAX_LANDMARKS = 1500
_MAX_FEATURE_ENTRIES = 10**8
_ROWS_PER_PASS = 2000
_SMOOTHING = 0.02  # of the loss's corners, in standard deviations of the target


class KernelRegressor(RegressorMixin, BaseEstimator):
    """y = kernel(x, support_) @ dual_coef_ + intercept_, by the epsilon-insensitive loss.

    Up to 6,000 rows libsvm solves the dual problem. Beyond, no N x N matrix is made: the primal
    problem is solved over up to 1,500 of the distinct rows (all of them, if there are no more).
    """

    C: float
    epsilon: float
    random_state: int | None

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        """Return the kernel between rows that `scaler_` has transformed."""
        raise NotImplementedError

    def _fit_scaler(self, X: NDArray, y: NDArray) -> BaseEstimator:
        raise NotImplementedError

    def fit(self, X: NDArray, y: NDArray) -> Self:
        """Fit on standardised targets, so `epsilon` is in their standard deviations."""
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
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
        check_is_fitted(self)
        distinct, row = distinct_rows(validate_data(self, X, reset=False, dtype=np.float64))
        return (self._project(self.scaler_.transform(distinct), self.support_, self.dual_coef_)
                + self.intercept_)[row]  # fmt: skip

    def _project(self, points: NDArray, support: NDArray, onto: NDArray) -> NDArray:
        """Return kernel(points, support) @ onto, a block of rows at a time."""
        result = np.zeros((len(points), *onto.shape[1:]))
        for rows in gen_batches(len(points), _ROWS_PER_PASS) if len(support) else ():
            result[rows] = self.kernel_matrix(points[rows], support) @ onto
        return result

    def _solve_dual(self, points: NDArray, row: NDArray, y: NDArray) -> tuple:
        machine = sklearn.svm.SVR(kernel="precomputed", C=self.C, epsilon=self.epsilon)
        kernel = self.kernel_matrix(points)
        if getattr(self, "shots", None):
            # A sampled kernel has negative eigenvalues, as large as its noise. Lifting them to
            # zero also acts as the ridge that keeps predictions from amplifying that noise.
            kernel -= min(np.linalg.eigvalsh(kernel)[0], 0) * np.eye(len(kernel))
        machine.fit(kernel[np.ix_(row, row)], y)
        coef = np.bincount(row[machine.support_], machine.dual_coef_[0], len(points))
        return points[coef != 0], coef[coef != 0], machine.intercept_[0]

    def _solve_primal(self, points: NDArray, row: NDArray, y: NDArray) -> tuple:
        count = min(_MAX_LANDMARKS, max(100, _MAX_FEATURE_ENTRIES // len(points)))
        landmarks = check_random_state(self.random_state).permutation(points)[:count]
        values, vectors = np.linalg.eigh(self.kernel_matrix(landmarks))
        keep = values > max(1e-8 * values[-1], -2 * values[0])  # above rounding and shot noise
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


class SVR(KernelRegressor):
    """Support vector regression with an RBF kernel on standardised features.

    The kernel is exp(-gamma * mean squared difference of the features).
    """

    def __init__(
        self,
        *,
        C: float = 10.0,
        epsilon: float = 0.05,
        gamma: float = 0.5,
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma
        self.random_state = random_state

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        return rbf_kernel(A, B, gamma=self.gamma / A.shape[1])

    def _fit_scaler(self, X: NDArray, y: NDArray) -> Reducer:
        return Reducer(None).fit(X, y)


class KernelRidge(KernelRegressor):
    """Ridge regression with a Matern kernel, which is rougher than the RBF one and decays slower.

    The ridge is 1 / `C`. Beyond 6,000 rows the loss is the absolute error.
    """

    epsilon = 0.0

    def __init__(
        self, *, C: float = 200.0, length: float = 2.0, random_state: int | None = 0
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


class QSVR(KernelRegressor):
    """Support vector regression with a `fidelity` or `projected` quantum `kernel`.

    `C` and `epsilon` are the machine's; the other parameters are `VQR`'s.
    """

    def __init__(
        self,
        n_qubits: int | None = None,
        *,
        kernel: str = "fidelity",
        feature_map: str = "zz",
        feature_reps: int = 1,
        entanglement: str = "linear",
        bandwidth: float | None = None,
        recipe: str = "default",
        C: float = 10.0,
        epsilon: float = 0.05,
        shots: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_qubits = n_qubits
        self.kernel = kernel
        self.feature_map = feature_map
        self.feature_reps = feature_reps
        self.entanglement = entanglement
        self.bandwidth = bandwidth
        self.recipe = recipe
        self.C = C
        self.epsilon = epsilon
        self.shots = shots
        self.random_state = random_state

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        kernels: dict[str, Callable] = {"fidelity": fidelity_kernel, "projected": projected_kernel}
        check_choice("kernel", self.kernel, kernels)
        return kernels[self.kernel](
            self.bandwidth_ * A,
            None if B is None else self.bandwidth_ * B,
            self.feature_reps,
            feature_map=self.feature_map,
            entanglement=self.entanglement,
            shots=self.shots,
            seed=check_random_state(self.random_state).randint(2**31),
        )

    def _fit_scaler(self, X: NDArray, y: NDArray) -> QubitScaler:
        check_choice("recipe", self.recipe, ("default", "paper"))
        check_states(self.n_qubits or 1, 1)
        self.bandwidth_ = self.bandwidth or auto_bandwidth(self.feature_map, len(y))
        return QubitScaler(self.n_qubits, "minmax" if self.recipe == "paper" else "spread").fit(
            X, y
        )
