"""The one way to a circuit's expectation values: exact, noisy, from shots, or on a device."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit, checked_circuit
from qmolprop.quantum.devices.active import active_device
from qmolprop.quantum.devices.device import Device
from qmolprop.quantum.devices.noisy import NoisyDevice, Seed
from qmolprop.quantum.devices.shifts import measured_expectations
from qmolprop.quantum.noise import IDEAL, Noise, NoiseModel, noise_model
from qmolprop.quantum.observables import AnyObservables, as_observables
from qmolprop.quantum.simulators import exact_simulation
from qmolprop.quantum.statevector.simulation import Pulled, Simulation, as_matrix, as_weights


@dataclass
class Execution:
    """How circuits are to run. An active device's noise, and any shots of its own, come first.

    `is_simulated` says that the exact values under `noise` can be had, and `is_exact` that they
    are what was asked for.
    """

    noise: NoiseModel
    shots: int | None = None
    seed: Seed = None
    active: Device | None = None
    is_simulated: bool = True

    @classmethod
    def of(cls, noise: Noise = None, shots: int | None = None, seed: Seed = None) -> Execution:
        """Return the execution for a model's or a call's own settings."""
        if shots is not None and not (isinstance(shots, Integral) and shots >= 1):
            raise InputError("shots must be a whole number from 1.")
        own, device = noise_model(noise), active_device()
        if device is None:
            return cls(own, shots, seed)
        if isinstance(device, NoisyDevice) and device.noise == IDEAL != own:
            raise InputError("This has noise of its own, which an ideal device would drop.")
        noise = device.simulated_noise
        return cls(noise or own, device.shots or shots, seed, device, noise is not None)

    @property
    def is_exact(self) -> bool:
        return self.is_simulated and self.shots is None

    @property
    def key(self) -> tuple:
        """What a cached result of this execution depends on."""
        return self.noise, self.shots, type(self.active).__name__, self.is_simulated

    @cached_property
    def device(self) -> Device:
        """The device that measures."""
        return self.active or NoisyDevice(self.noise, seed=self.seed)


class Expectations:
    """Pauli strings after a circuit on fixed rows. Call it with weights for `(rows, labels)`.

    Gradients are exact where the values are, and else come from measuring shifted circuits.
    """

    def __init__(
        self, circuit: Circuit, labels: Sequence[str], x: Tensor, execution: Execution
    ) -> None:
        self.circuit, self.labels, self.x, self.execution = circuit, tuple(labels), x, execution
        self._exact = exact_simulation(circuit, x, execution.noise) if execution.is_exact else None

    def __call__(self, weights: Tensor) -> Tensor:
        if self._exact:
            return self._exact.expectations(weights, self.labels)
        device, shots = self.execution.device, self.execution.shots
        return measured_expectations(device, self.circuit, self.labels, self.x, weights, shots)

    def pulled_back(self, weights: NDArray, with_gradient: bool = True) -> Pulled:
        """Return the values as an array, and the way from their slopes to the weights' gradient."""
        exact = self._exact
        if isinstance(exact, Simulation) and (direct := exact.pulled_back(weights, self.labels)):
            return direct
        point = self.x.new_tensor(weights, requires_grad=with_gradient)
        with torch.set_grad_enabled(with_gradient):
            values = self(point)
        found = values.detach().numpy()

        def pull_back(slopes: NDArray) -> NDArray:
            # Converting in torch would wake its threads, which then spin beside the kernel's.
            of_values = torch.from_numpy(slopes.astype(found.dtype))
            (gradient,) = torch.autograd.grad(values, point, of_values)
            return gradient.numpy().astype(float)

        return found.astype(float), pull_back


def expectation(
    circuit: Circuit,
    labels: AnyObservables,
    features: ArrayLike | Tensor,
    weights: ArrayLike | Tensor = (),
    *,
    noise: Noise = None,
    shots: int | None = None,
    seed: Seed = None,
) -> Tensor:
    """Return `(rows, observables)` values of <psi(x, w)|O|psi(x, w)>, with gradients.

    An observable is a Pauli string, a mapping of strings to coefficients, or one of Qiskit's or
    PennyLane's. Each string gets its own `shots`, and gradients then use the parameter-shift rule.
    """
    if noise is not None and active_device():
        raise InputError("The active device has its own noise. Leave out `noise`, or the device.")
    x, observables = (
        as_matrix(features, checked_circuit(circuit)),
        as_observables(labels, circuit.n_qubits),
    )
    measured = Expectations(circuit, observables.labels, x, Execution.of(noise, shots, seed))
    values = measured(as_weights(weights, circuit, x))
    constants, coefficients = map(x.new_tensor, (observables.constants, observables.coefficients))
    return torch.addmm(constants, values, coefficients)
