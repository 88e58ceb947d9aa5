"""Heads: the quantum one, and the classical control that it has to beat."""

import math

import torch
from torch import Tensor, nn

from qmolprop.errors import InputError
from qmolprop.quantum import Circuit
from qmolprop.quantum.ladder.sweep import encoding_angles
from qmolprop.quantum.ladder.z_sum import check_ladder, ladder_circuit, ladder_z_sum
from qmolprop.quantum.noise import Noise, NoiseModel, noise_model


class QuantumHead(nn.Module):
    """`(batch, n_qubits)` to `(batch,)`: the sum of <Z> over the qubits of a ladder circuit.

    Input x enters as RY(arctan x + pi/2). Each of `depth` layers is RY(weight) on every qubit and
    CNOT 0-1, 1-2, ... Values and gradients are exact, with or without `noise`, which is a device's
    name or a `NoiseModel` and may be set again after training.
    """

    def __init__(
        self, n_qubits: int, depth: int, noise: Noise = None, *, entangled: bool = True
    ) -> None:
        super().__init__()
        check_ladder(n_qubits, depth)
        self.weight = nn.Parameter(torch.empty(depth, n_qubits).uniform_(-math.pi, math.pi))
        self.noise = noise
        self.entangled = entangled

    @property
    def noise(self) -> NoiseModel:
        return self._noise

    @noise.setter
    def noise(self, noise: Noise) -> None:
        self._noise = noise_model(noise)

    @property
    def circuit(self) -> Circuit:
        """The ideal circuit, whose features are the angles and whose weights are `weight`, flat."""
        depth, n_qubits = self.weight.shape
        return ladder_circuit(n_qubits, depth, self.entangled)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight
        if x.ndim != 2 or x.shape[1] != weight.shape[1]:
            raise InputError(f"Expected shape (batch, {weight.shape[1]}), not {tuple(x.shape)}.")
        if not x.is_floating_point():
            x = x.to(weight.dtype)
        return ladder_z_sum(x, weight.to(x.dtype), self._noise, self.entangled)


def set_noise(network: nn.Module, noise: Noise) -> None:
    """Put every quantum head inside `network` on a device with this noise."""
    for module in network.modules():
        if isinstance(module, QuantumHead):
            module.noise = noise


class FourierHead(nn.Module):
    """sum_{l, q} weight[l, q] cos((l + 1) a_q), on the same angles a as `QuantumHead`.

    It has that head's shape, bottleneck and parameter count, and nothing quantum.
    """

    def __init__(self, n_qubits: int, depth: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(depth, n_qubits).uniform_(-1, 1) / depth)

    def forward(self, x: Tensor) -> Tensor:
        harmonics = torch.arange(1, len(self.weight) + 1, device=x.device)[:, None]
        return ((encoding_angles(x)[:, None] * harmonics).cos() * self.weight).sum(dim=(1, 2))


class ProjectedHead(nn.Module):
    """`(rows, width)` to `(rows, 1)`: a linear layer gives `head` one number a qubit."""

    def __init__(self, width: int, head: QuantumHead | FourierHead) -> None:
        super().__init__()
        self.projection = nn.Linear(width, head.weight.shape[1])
        self.head = head

    def forward(self, embedding: Tensor) -> Tensor:
        return self.head(self.projection(embedding))[:, None]


class QuantumHeads(nn.ModuleList):
    """`(rows, width)` to `(rows, outputs)`, by one circuit for each output."""

    def __init__(self, width: int, n_outputs: int, n_qubits: int, depth: int) -> None:
        heads = (ProjectedHead(width, QuantumHead(n_qubits, depth)) for _ in range(n_outputs))
        super().__init__(heads)

    def forward(self, embedding: Tensor) -> Tensor:
        return torch.cat([head(embedding) for head in self], dim=1)
