"""Support vector regression with a quantum kernel."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from qmolprop.models.base import Grid
from qmolprop.models.quantum.own_circuits import InitialWeights
from qmolprop.models.quantum.quantum_kernel import QuantumKernelRegressor
from qmolprop.models.quantum.qubit_scaler import QubitScaler
from qmolprop.models.settings import (
    Count,
    CountOrZero,
    Entanglement,
    FeatureMapName,
    NonNegative,
    Origin,
    Positive,
    Seed,
)
from qmolprop.quantum import Circuit
from qmolprop.quantum.noise import Noise


@dataclass(eq=False, repr=False)
class QSVR(QuantumKernelRegressor):
    """Support vector regression with a `fidelity` or `projected` quantum `kernel`.

    `feature_map` is a name or your own circuit, whose weights are trained by alignment for
    `alignment_steps`. `C` and `epsilon` are the machine's; the other parameters are `VQR`'s.
    """

    n_qubits: Count | None = None
    _: KW_ONLY
    kernel: Literal["fidelity", "projected"] = "fidelity"
    feature_map: FeatureMapName | Circuit = "zz"
    feature_reps: Count = 1
    entanglement: Entanglement = "linear"
    bandwidth: Positive | None = None
    alignment_steps: CountOrZero = 40
    initial_weights: InitialWeights = "unit"
    recipe: Origin = "default"
    C: Positive = 10.0
    epsilon: NonNegative = 0.05
    noise: Noise = None
    shots: Count | None = None
    random_state: Seed = 0

    search_grid: ClassVar[Grid] = {"bandwidth": [0.2, 0.4, 0.8], "C": [2.0, 20.0]}

    def kernel_matrix(self, A: NDArray, B: NDArray | None = None) -> NDArray[np.float64]:
        return self._quantum_kernel(self.kernel, A, B)

    @property
    def _n_angles(self) -> int:
        return self.scaler_.n_qubits_

    def _fit_scaler(self, X: NDArray, y: NDArray) -> QubitScaler:
        scaling = "minmax" if self.recipe == "paper" else "spread"
        self.scaler_ = scaler = QubitScaler(self._prepare_map(len(y)), scaling).fit(X, y)
        self._align(self.kernel, scaler.transform(X), y)
        return scaler
