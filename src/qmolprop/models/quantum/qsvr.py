"""Support vector regression with a quantum kernel."""

from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from qmolprop.models.base import Grid
from qmolprop.models.kernel_regressor import KernelRegressor
from qmolprop.models.quantum.qubit_scaler import QubitScaler, auto_bandwidth
from qmolprop.models.settings import (
    Count,
    Entanglement,
    NonNegative,
    Origin,
    Positive,
    Seed,
)
from qmolprop.quantum import fidelity_kernel, projected_kernel
from qmolprop.quantum.memory import check_states


class QSVR(KernelRegressor):
    """Support vector regression with a `fidelity` or `projected` quantum `kernel`.

    `C` and `epsilon` are the machine's; the other parameters are `VQR`'s.
    """

    search_grid: ClassVar[Grid] = {"bandwidth": [0.2, 0.4, 0.8], "C": [2.0, 20.0]}

    def __init__(
        self,
        n_qubits: Count | None = None,
        *,
        kernel: Literal["fidelity", "projected"] = "fidelity",
        feature_map: Literal["angle", "zz"] = "zz",
        feature_reps: Count = 1,
        entanglement: Entanglement = "linear",
        bandwidth: Positive | None = None,
        recipe: Origin = "default",
        C: Positive = 10.0,
        epsilon: NonNegative = 0.05,
        shots: Count | None = None,
        random_state: Seed = 0,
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
        check_states(self.n_qubits or 1, 1)
        self.bandwidth_ = self.bandwidth or auto_bandwidth(self.feature_map, len(y))
        return QubitScaler(self.n_qubits, "minmax" if self.recipe == "paper" else "spread").fit(
            X, y
        )
