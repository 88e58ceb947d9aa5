"""Heads: the quantum one, and the classical control that it has to beat."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from qmolprop.nn.layers import CircuitModule, QuantumLayer
from qmolprop.quantum import Circuit
from qmolprop.quantum.ladder.z_sum import (
    check_ladder,
    encoding_angles,
    ladder_circuit,
    ladder_z_sum,
)
from qmolprop.quantum.noise import Noise


class QuantumHead(CircuitModule):
    """`(batch, n_qubits)` to `(batch,)`: the sum of <Z> over the qubits of a ladder circuit.

    Input x enters as RY(arctan x + pi/2). Each of `depth` layers is RY(weight) on every qubit and
    CNOT 0-1, 1-2, ... Values and gradients are exact, with or without `noise`, which is a device's
    name or a `NoiseModel`. With `shots`, or on a device, gradients come from parameter shifts.
    """

    def __init__(
        self,
        n_qubits: int,
        depth: int,
        noise: Noise = None,
        *,
        entangled: bool = True,
        shots: int | None = None,
    ) -> None:
        super().__init__(noise, shots)
        check_ladder(n_qubits, depth)
        self.weight = nn.Parameter(torch.empty(depth, n_qubits).uniform_(-math.pi, math.pi))
        self.n_inputs, self.entangled = n_qubits, entangled

    @property
    def circuit(self) -> Circuit:
        """The ideal circuit, whose features are the angles and whose weights are `weight`, flat."""
        depth, n_qubits = self.weight.shape
        return ladder_circuit(n_qubits, depth, self.entangled)

    def forward(self, x: Tensor) -> Tensor:
        x = self._checked(x, self.n_inputs, self.weight)
        return ladder_z_sum(x, self.weight.to(x.dtype), self.entangled, self.execution())


class CircuitHead(QuantumLayer):
    """Your circuit as a head: inputs enter as `QuantumHead`'s do, and one observable is read."""

    @property
    def n_inputs(self) -> int:
        return self.circuit.n_features

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(encoding_angles(x))[:, 0]


def set_noise(network: nn.Module, noise: Noise) -> None:
    """Put every quantum head inside `network` on a device with this noise."""
    for module in network.modules():
        if isinstance(module, CircuitModule):
            module.noise = noise


class FourierHead(nn.Module):
    """sum_{l, q} weight[l, q] cos((l + 1) a_q), on the same angles a as `QuantumHead`.

    It has that head's shape, bottleneck and parameter count, and nothing quantum.
    """

    def __init__(self, n_qubits: int, depth: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(depth, n_qubits).uniform_(-1, 1) / depth)
        self.n_inputs = n_qubits

    def forward(self, x: Tensor) -> Tensor:
        harmonics = torch.arange(1, len(self.weight) + 1, device=x.device)[:, None]
        return ((encoding_angles(x)[:, None] * harmonics).cos() * self.weight).sum(dim=(1, 2))


class ProjectedHead(nn.Module):
    """`(rows, width)` to `(rows, 1)`: a linear layer gives `head` its few inputs."""

    def __init__(self, width: int, head: QuantumHead | CircuitHead | FourierHead) -> None:
        super().__init__()
        self.projection = nn.Linear(width, head.n_inputs)
        self.head = head

    def forward(self, embedding: Tensor) -> Tensor:
        return self.head(self.projection(embedding))[:, None]


class QuantumHeads(nn.ModuleList):
    """`(rows, width)` to `(rows, outputs)`, by one circuit for each output."""

    def __init__(self, width: int, n_outputs: int, n_qubits: int, depth: int) -> None:
        heads = (ProjectedHead(width, QuantumHead(n_qubits, depth)) for _ in range(n_outputs))
        super().__init__(heads)

    def forward(self, embedding: Tensor) -> Tensor:
        each: list[Any] = list(self)
        execution = each[0].head.execution()
        if execution.is_exact:
            return torch.cat([head(embedding) for head in each], dim=1)
        # The circuits differ only in their angles, so a device takes them as one job.
        x = torch.cat([head.projection(embedding) for head in each])
        weights = torch.stack([head.head.weight for head in each])
        sums = ladder_z_sum(x, weights.repeat_interleave(len(embedding), dim=0), True, execution)
        return sums.view(len(each), len(embedding)).T
