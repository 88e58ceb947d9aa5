"""Support vector regression with a classical kernel."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel

from qmolprop.models.base import Grid
from qmolprop.models.kernel_regressor import KernelRegressor
from qmolprop.models.quantum.qubit_scaler import QubitScaler
from qmolprop.models.scaling import Reducer
from qmolprop.models.settings import Count, NonNegative, Origin, Positive, Seed

_ANGLE_VARIANCE = 1 / 12  # of values spread evenly from 0 to 1


@dataclass(eq=False, repr=False, kw_only=True)
class SVR(KernelRegressor):
    """Support vector regression with an RBF kernel on standardised features.

    The kernel is exp(-gamma * mean squared difference of the features).
    """

    search_grid: ClassVar[Grid] = {"gamma": [0.15, 0.5, 1.5], "C": [2.0, 20.0]}

    C: Positive = 10.0
    epsilon: NonNegative = 0.05
    gamma: Positive = 0.5
    random_state: Seed = 0

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        return rbf_kernel(A, B, gamma=self.gamma / A.shape[1])

    def _fit_scaler(self, X: NDArray, y: NDArray) -> Reducer:
        return Reducer(None).fit(X, y)


@dataclass(eq=False, repr=False)
class AngleSVR(SVR):
    """`SVR` on exactly what a circuit gets: the features reduced and scaled to `n_qubits` angles.

    `recipe` chooses the scaling, as for `VQR`.
    """

    n_qubits: Count | None = None
    _: KW_ONLY
    recipe: Origin = "default"

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        return rbf_kernel(A, B, gamma=self.gamma / (A.shape[1] * _ANGLE_VARIANCE))

    def _fit_scaler(self, X: NDArray, y: NDArray) -> Any:
        return QubitScaler(self.n_qubits, "minmax" if self.recipe == "paper" else "spread").fit(
            X, y
        )
