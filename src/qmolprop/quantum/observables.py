"""Expectation values of Pauli strings, exact or estimated from shots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.active import active_device
from qmolprop.quantum.statevector.simulation import Simulation, as_matrix
from qmolprop.quantum.statevector.stages import parity_signs

Seed = int | np.random.Generator | None


def pauli(n_qubits: int, letter: str, qubits: Sequence[int]) -> str:
    """Return the label with `letter` on `qubits`. As in Qiskit, qubit 0 is on the right."""
    return "".join(letter if qubit in qubits else "I" for qubit in reversed(range(n_qubits)))


class Paulis:
    """Reads the expectation of each label from `Simulation` states: `(rows, labels)`."""

    def __init__(self, labels: Sequence[str], like: Tensor) -> None:
        n = like.shape[-1].bit_length() - 1
        for label in labels:
            if len(label) != n or set(label) - set("IXYZ"):
                raise InputError(f"{label!r} is not a Pauli string on {n} qubits.")
        on = [[[q for q in range(n) if s[-1 - q] in part] for s in labels] for part in ("ZY", "XY")]
        self.signs = parity_signs(on[0], n, like)
        self.flips = [sum(1 << qubit for qubit in qubits) for qubits in on[1]]
        self.y_counts = [label.count("Y") for label in labels]

    def __call__(self, states: Tensor) -> Tensor:
        if not any(self.flips):
            return _DiagonalExpectation.apply(states, self.signs)
        basis = torch.arange(states.shape[-1], device=states.device)
        values = []
        # P|b> = i^(Y count) * sign(b) * |b ^ flip>
        for signs, flip, y_count in zip(self.signs, self.flips, self.y_counts, strict=True):
            flipped = states.gather(-1, (basis ^ flip).expand(states.shape))
            if y_count % 2:
                overlap = flipped[-1] * states[0] - flipped[0] * states[-1]
            else:
                overlap = (flipped * states).sum(0)
            values.append(overlap @ signs * (-1) ** (y_count // 2))
        return torch.stack(values, dim=1)


class _DiagonalExpectation(torch.autograd.Function):
    """|states|^2 @ signs.T, whose gradient takes one pass over the states and not four."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, signs: Tensor) -> Tensor:
        ctx.save_for_backward(states, signs)
        odds = states[0] * states[0]
        return (odds.addcmul_(states[1], states[1]) if len(states) == 2 else odds) @ signs.T

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        states, signs = ctx.saved_tensors
        return states * ((2 * gradient) @ signs), None


def expectation(
    circuit: Circuit,
    labels: Sequence[str],
    features: ArrayLike | Tensor,
    weights: ArrayLike | Tensor = (),
    *,
    shots: int | None = None,
    seed: Seed = None,
) -> Tensor:
    """Return `(rows, labels)` values of <psi(x, w)|P|psi(x, w)>; each P gets its own `shots`."""
    labels = [labels] if isinstance(labels, str) else list(labels)
    if device := active_device():
        x, w = as_matrix(features), torch.as_tensor(weights, dtype=torch.float64)
        if torch.is_grad_enabled() and (x.requires_grad or w.requires_grad):
            raise InputError("A device gives no gradients: train first, then predict on it.")
        arrays = (part.detach().cpu().double().numpy() for part in (x, w))
        return x.new_tensor(device.expectations(circuit, labels, *arrays))
    simulation = Simulation(circuit, features)
    states = simulation(torch.as_tensor(weights, dtype=simulation.encoded.dtype))
    return with_shot_noise(Paulis(labels, states)(states), shots, seed)


def with_shot_noise(values: Tensor, shots: int | None, seed: Seed) -> Tensor:
    """Return the mean of `shots` outcomes of +1 or -1 whose expectations are `values`."""
    return values if shots is None else 2 * frequencies((1 + values) / 2, shots, seed) - 1


def frequencies(probabilities: Tensor, shots: int, seed: Seed) -> Tensor:
    """Return how often each event comes up in `shots` tries. Gradients stay the exact ones."""
    if shots < 1:
        raise InputError("shots must be at least 1.")
    exact = probabilities.detach()
    counts = np.random.default_rng(seed).binomial(shots, exact.clamp(0, 1).cpu().numpy())
    return exact.new_tensor(counts / shots) + (probabilities - exact)
