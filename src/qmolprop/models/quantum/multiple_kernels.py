"""Multiple-kernel learning over quantum and classical kernels."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer
from sklearn.utils import check_random_state

from qmolprop.models.base import Grid
from qmolprop.models.quantum.own_circuits import InitialWeights
from qmolprop.models.quantum.quantum_kernel import QuantumKernelRegressor
from qmolprop.models.quantum.qubit_scaler import QubitScaler
from qmolprop.models.scaling import Reducer
from qmolprop.models.settings import (
    Count,
    CountOrZero,
    Entanglement,
    FeatureMapName,
    NonNegative,
    Positive,
    Seed,
)
from qmolprop.quantum import Circuit
from qmolprop.quantum.noise import Noise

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


@dataclass(eq=False, repr=False)
class MKL(QuantumKernelRegressor):
    """Support vector regression on a weighted sum of `KERNELS`.

    The quantum ones read the qubits' features and the classical ones all. `weights_` maximise the
    sum's centred alignment with the target (Cortes, Mohri and Rostamizadeh, 2012). The parameters
    are `QSVR`'s.
    """

    n_qubits: Count | None = None
    _: KW_ONLY
    feature_map: FeatureMapName | Circuit = "zz"
    entanglement: Entanglement = "linear"
    bandwidth: Positive | None = None
    alignment_steps: CountOrZero = 40
    initial_weights: InitialWeights = "unit"
    C: Positive = 10.0
    epsilon: NonNegative = 0.05
    noise: Noise = None
    shots: Count | None = None
    random_state: Seed = 0

    search_grid: ClassVar[Grid] = {"bandwidth": [0.2, 0.4, 0.8], "C": [2.0, 20.0]}

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        kernels = self._kernels(A, B)
        return np.add.reduce([w * kernel for w, kernel in zip(self.weights_, kernels, strict=True)])

    @property
    def _n_angles(self) -> int:
        return self.n_qubits_

    def _kernels(self, A: NDArray, B: NDArray | None = None) -> list[NDArray]:
        n = self.n_qubits_
        angles = A[:, :n], None if B is None else B[:, :n]
        left, right, width = A[:, n:], (A if B is None else B)[:, n:], A.shape[1] - n
        return [
            *(self._quantum_kernel(name, *angles) for name in ("fidelity", "projected")),
            rbf_kernel(left, right, gamma=0.5 / width),
            left @ right.T / width,
        ]

    def _fit_scaler(self, X: NDArray, y: NDArray) -> BothScalers:
        scaler = BothScalers(self._prepare_map(len(y))).fit(X, y)
        self.n_qubits_ = scaler.qubits_.n_qubits_
        self._align("fidelity", scaler.qubits_.transform(X), y)
        rows = check_random_state(self.random_state).permutation(len(y))[:_ALIGNMENT_ROWS]
        points, centred = scaler.transform(X[rows]), y[rows] - y[rows].mean()
        design = [KernelCenterer().fit_transform(k).ravel() for k in self._kernels(points)]
        weights = nnls(np.transpose(design), np.outer(centred, centred).ravel())[0] + 1e-12
        self.weights_ = (1 - _EVEN_SHARE) * weights / weights.sum() + _EVEN_SHARE / len(weights)
        return scaler
