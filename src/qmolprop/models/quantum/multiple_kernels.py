"""Multiple-kernel learning over quantum and classical kernels."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer
from sklearn.utils import check_random_state

from qmolprop.models.base import Grid
from qmolprop.models.kernel_regressor import KernelRegressor
from qmolprop.models.quantum.qubit_scaler import QubitScaler, auto_bandwidth
from qmolprop.models.scaling import Reducer
from qmolprop.models.settings import (
    Count,
    Entanglement,
    NonNegative,
    Positive,
    Seed,
)
from qmolprop.quantum import fidelity_kernel, projected_kernel
from qmolprop.quantum.memory import check_states

KERNELS = ("fidelity", "projected", "rbf", "linear")
_ALIGNMENT_ROWS = 1000
_EVEN_SHARE = 0.2  # alignment favours one kernel too readily, so each keeps a little weight


class BothScalers(BaseEstimator):
    """One column a qubit, and then all the standardised features."""

    def __init__(self, n_qubits: Count | None = None) -> None:
        self.n_qubits = n_qubits

    def fit(self, X: NDArray, y: NDArray) -> Self:
        self.qubits_, self.all_ = QubitScaler(self.n_qubits).fit(X, y), Reducer(None).fit(X, y)
        return self

    def transform(self, X: NDArray) -> NDArray[np.float64]:
        return np.hstack([self.qubits_.transform(X), self.all_.transform(X)])


class MKL(KernelRegressor):
    """Support vector regression on a weighted sum of `KERNELS`.

    The quantum ones read the qubits' features and the classical ones all. `weights_` maximise the
    sum's centred alignment with the target (Cortes, Mohri and Rostamizadeh, 2012).
    """

    search_grid: ClassVar[Grid] = {"bandwidth": [0.2, 0.4, 0.8], "C": [2.0, 20.0]}

    def __init__(
        self,
        n_qubits: Count | None = None,
        *,
        entanglement: Entanglement = "linear",
        bandwidth: Positive | None = None,
        C: Positive = 10.0,
        epsilon: NonNegative = 0.05,
        random_state: Seed = 0,
    ) -> None:
        self.n_qubits = n_qubits
        self.entanglement = entanglement
        self.bandwidth = bandwidth
        self.C = C
        self.epsilon = epsilon
        self.random_state = random_state

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        kernels = self._kernels(A, A if B is None else B)
        return np.add.reduce([w * kernel for w, kernel in zip(self.weights_, kernels, strict=True)])

    def _kernels(self, A: NDArray, B: NDArray) -> list[NDArray]:
        n = self.n_qubits_
        angles, width = (self.bandwidth_ * A[:, :n], self.bandwidth_ * B[:, :n]), A.shape[1] - n
        return [
            np.asarray(fidelity_kernel(*angles, 1, entanglement=self.entanglement)),
            np.asarray(projected_kernel(*angles, 1, entanglement=self.entanglement)),
            rbf_kernel(A[:, n:], B[:, n:], gamma=0.5 / width),
            A[:, n:] @ B[:, n:].T / width,
        ]

    def _fit_scaler(self, X: NDArray, y: NDArray) -> BothScalers:
        check_states(self.n_qubits or 1, 1)
        scaler = BothScalers(self.n_qubits).fit(X, y)
        self.n_qubits_ = scaler.qubits_.n_qubits_
        self.bandwidth_ = self.bandwidth or auto_bandwidth("zz", len(y))
        rows = check_random_state(self.random_state).permutation(len(y))[:_ALIGNMENT_ROWS]
        points, centred = scaler.transform(X[rows]), y[rows] - y[rows].mean()
        design = [KernelCenterer().fit_transform(k).ravel() for k in self._kernels(points, points)]
        weights = nnls(np.transpose(design), np.outer(centred, centred).ravel())[0] + 1e-12
        self.weights_ = (1 - _EVEN_SHARE) * weights / weights.sum() + _EVEN_SHARE / len(weights)
        return scaler
