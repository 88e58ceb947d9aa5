"""What the kernel machines on a feature map share: its circuit, and training its weights."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.models.kernel_regressor import KernelRegressor
from qmolprop.models.optimizers import minimize, spsa_offset
from qmolprop.models.quantum.own_circuits import (
    InitialWeights,
    check_noise_is_used,
    new_generator,
    own_circuit,
    restart_shots,
    shot_generator,
    starting_weights,
)
from qmolprop.models.quantum.qubit_scaler import auto_bandwidth
from qmolprop.models.settings import Entanglement, changed_settings
from qmolprop.quantum import Circuit, fidelity_kernel, projected_kernel
from qmolprop.quantum.expectations import Execution
from qmolprop.quantum.library import named_feature_map
from qmolprop.quantum.memory import check_states
from qmolprop.quantum.noise import IDEAL, Noise

QUANTUM_KERNELS: dict[str, Callable] = {"fidelity": fidelity_kernel, "projected": projected_kernel}
_ALIGNMENT_ROWS, _MEASURED_ALIGNMENT_ROWS = 400, 24


class QuantumKernelRegressor(KernelRegressor):
    """A kernel machine on `feature_map`: a name, or your own circuit.

    Any weights of the circuit are trained first, for `alignment_steps`, to raise the kernel's
    centred alignment with the target. They are `map_weights_`; `alignment_history_` has its course.
    """

    n_qubits: int | None
    feature_map: str | Circuit
    feature_reps: int = 1
    entanglement: Entanglement
    bandwidth: float | None
    alignment_steps: int
    initial_weights: InitialWeights
    noise: Noise
    shots: int | None

    replaced_by_circuit: ClassVar = ("n_qubits", "feature_reps", "entanglement")
    map_weights_: NDArray = np.empty(0)  # a map with no weights stores none

    @property
    def circuit_(self) -> Circuit:
        """The fitted model's feature map."""
        if isinstance(self.feature_map, Circuit):
            return own_circuit(self, self.feature_map, self.replaced_by_circuit)
        return named_feature_map(
            self.feature_map, self._n_angles, self.feature_reps, self.entanglement
        )

    def angles(self, X: NDArray) -> NDArray[np.float64]:
        """Return the features as `circuit_` reads them."""
        return self.bandwidth_ * self.scaler_.transform(X)[:, : self._n_angles]

    @property
    def _n_angles(self) -> int:
        raise NotImplementedError

    @property
    def _has_noisy_kernel(self) -> bool:
        execution = Execution.of(self.noise, self.shots)
        return not execution.is_exact or execution.noise != IDEAL

    def _prepare_map(self, n_rows: int) -> int | None:
        """Start a fit; return how many angles the map reads, if that is settled."""
        check_noise_is_used(self)
        restart_shots(self)
        self.__dict__.pop("map_weights_", None)
        if isinstance(self.feature_map, Circuit):
            self.bandwidth_ = self.bandwidth or auto_bandwidth("angle", n_rows)
            return self.circuit_.n_features
        check_states(self.n_qubits or 1, 1)
        self.bandwidth_ = self.bandwidth or auto_bandwidth(self.feature_map, n_rows)
        return self.n_qubits

    def _quantum_kernel(self, name: str, A: NDArray, B: NDArray | None) -> NDArray[np.float64]:
        """Return the kernel between rows whose columns are the map's features, from 0 to 1."""
        return QUANTUM_KERNELS[name](
            self.bandwidth_ * A,
            None if B is None else self.bandwidth_ * B,
            weights=self.map_weights_,
            **self._kernel_options(shot_generator(self)),
        )

    def _kernel_options(self, rng: np.random.Generator | None) -> dict:
        return {"feature_map": self.circuit_, "noise": self.noise, "shots": self.shots, "seed": rng}

    def _align(self, name: str, points: NDArray, y: NDArray) -> None:
        """Train the map's weights: by L-BFGS on an exact kernel, and by SPSA on a measured one."""
        rng, count = new_generator(self), self.circuit_.n_weights
        if not count:
            if unused := changed_settings(self, ("alignment_steps", "initial_weights")):
                raise InputError(f"{unused[0]} has no effect on a feature map with no weights.")
            return
        self.map_weights_ = starting_weights(self.initial_weights, count, rng)
        if not self.alignment_steps:
            return
        angles, targets = torch.tensor(self.bandwidth_ * points), torch.tensor(y)
        options, chosen = self._kernel_options(rng), rng.permutation(len(y))[:_ALIGNMENT_ROWS]

        def misalignment(weights: Tensor, rows: NDArray) -> Tensor:
            kernel = QUANTUM_KERNELS[name](angles[rows], weights=weights, **options)
            return -alignment(kernel, targets[rows])

        def exact(weights: NDArray, _: bool) -> tuple[float, NDArray]:
            point = torch.tensor(weights, requires_grad=True)
            value = misalignment(point, chosen)
            return value.item(), torch.autograd.grad(value, point)[0].numpy()

        def measured(weights: NDArray, _: bool) -> tuple[float, NDArray]:
            rows = rng.permutation(len(y))[:_MEASURED_ALIGNMENT_ROWS]
            offset = spsa_offset(count, rng)
            ahead, behind = (
                misalignment(torch.tensor(weights + step), rows).item()
                for step in (offset, -offset)
            )
            return (ahead + behind) / 2, (ahead - behind) / (2 * offset)

        is_exact = Execution.of(self.noise, self.shots).is_exact
        loss, optimizer = (exact, "lbfgs") if is_exact else (measured, "spsa")
        self.map_weights_, history = minimize(
            loss, self.map_weights_, optimizer, self.alignment_steps
        )
        self.alignment_history_ = -np.array(history)


def alignment(kernel: Tensor, y: Tensor) -> Tensor:
    """Return the cosine between the centred kernel and the centred targets' outer product."""
    centred, y = (
        kernel - kernel.mean(0) - kernel.mean(1, keepdim=True) + kernel.mean(),
        y - y.mean(),
    )
    return y @ centred @ y / (centred.norm() * (y @ y) + 1e-12)
