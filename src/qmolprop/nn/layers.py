"""Any circuit as a torch layer."""

import math

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from qmolprop.errors import InputError
from qmolprop.quantum import Circuit
from qmolprop.quantum.circuit import checked_circuit
from qmolprop.quantum.expectations import Execution, Expectations
from qmolprop.quantum.noise import Noise, NoiseModel, noise_model
from qmolprop.quantum.observables import AnyObservables, as_observables, each_z
from qmolprop.quantum.simulators import refuse_tracing
from qmolprop.quantum.statevector.simulation import as_weights


class CircuitModule(nn.Module):
    """A module that runs a circuit under `noise` and with `shots`. Both may be set at any time."""

    def __init__(self, noise: Noise, shots: int | None) -> None:
        super().__init__()
        self.noise, self.shots = noise, shots

    @property
    def noise(self) -> NoiseModel:
        return self._noise

    @noise.setter
    def noise(self, noise: Noise) -> None:
        self._noise = noise_model(noise)

    def execution(self) -> Execution:
        """Return how to run now. Shots follow torch's seed, as dropout does."""
        seed = None if self.shots is None else int(torch.randint(2**31, ()))
        return Execution.of(self._noise, self.shots, seed)

    def _checked(self, x: Tensor, n_inputs: int, like: Tensor) -> Tensor:
        if not isinstance(x, Tensor):
            raise InputError(f"A torch module takes a tensor, not a {type(x).__name__}.")
        refuse_tracing(x)
        if x.ndim != 2 or x.shape[1] != n_inputs:
            raise InputError(f"Expected shape (batch, {n_inputs}), not {tuple(x.shape)}.")
        return x if x.is_floating_point() else x.to(like.dtype)


class QuantumLayer(CircuitModule):
    """`(batch, features)` to `(batch, observables)`: expectations after your circuit.

    The inputs are the circuit's features as they are, and `weight` holds its weights, by default
    from -pi to pi at random. The observables are by default Z on each qubit. Gradients are exact,
    with or without `noise`; with `shots`, or on a device, they come from parameter shifts.
    """

    def __init__(
        self,
        circuit: Circuit,
        observables: AnyObservables = None,
        *,
        noise: Noise = None,
        shots: int | None = None,
        initial_weights: ArrayLike | Tensor | None = None,
    ) -> None:
        super().__init__(noise, shots)
        circuit = checked_circuit(circuit)
        given = each_z(circuit.n_qubits) if observables is None else observables
        self.circuit, self.observables = circuit, as_observables(given, circuit.n_qubits)
        weight = torch.empty(circuit.n_weights).uniform_(-math.pi, math.pi)
        if initial_weights is not None:
            weight = as_weights(initial_weights, circuit, weight).detach().clone()
        self.weight = nn.Parameter(weight)

    def forward(self, x: Tensor) -> Tensor:
        x = self._checked(x, self.circuit.n_features, self.weight)
        labels, coefficients, constants = self.observables
        rows = x if x.dtype == torch.float64 else x.float()  # half precision would lose the norm
        values = Expectations(self.circuit, labels, rows, self.execution())(self.weight.to(rows))
        return (values @ values.new_tensor(coefficients) + values.new_tensor(constants)).to(x.dtype)

    def extra_repr(self) -> str:
        return f"{self.circuit!r}, {len(self.observables.constants)} observables"
