"""A simulated device for any circuit: exact values under a noise model, and then shots."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.quantum import angles
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.device import Device
from qmolprop.quantum.devices.jobs import Run
from qmolprop.quantum.noise import IDEAL, Noise, NoiseModel, noise_model
from qmolprop.quantum.simulators import exact_overlaps, exact_simulation

Seed = int | np.random.Generator | None


class NoisyDevice(Device):
    """`noise` follows every gate but the virtual ones, such as RZ. See `Device`.

    Each Pauli string is sampled apart from the others.
    """

    def __init__(self, noise: Noise, **options: Any) -> None:
        super().__init__(noise=noise_model(noise), **options)

    @property
    def simulated_noise(self) -> NoiseModel | None:
        is_counted = self._dry_cost and not self.shots  # exact values would bypass the count
        return None if self.mitigation or is_counted else self.noise

    def measure(self, run: Run) -> NDArray:
        # With noise, angles that a block's rows share save far more than one more call costs.
        size = len(run.angles) if self.noise == IDEAL else run.block_rows
        exact = np.vstack(
            [self._exact(run, block) for block in torch.tensor(run.angles).split(size)]
        )
        self.shots_used += run.n_circuits * (run.shots or 0)
        return exact if run.shots is None else 2 * self._frequencies((1 + exact) / 2, run.shots) - 1

    def measure_overlaps(
        self, run: Run, circuit: Circuit, A: Tensor, B: Tensor | None, pairs: tuple
    ) -> NDArray:
        if self._dry_cost:
            return super().measure_overlaps(run, circuit, A, B, pairs)
        exact = exact_overlaps(circuit, A, B, A.new_zeros(0), self.noise).numpy()[pairs]
        self.shots_used += len(exact) * (run.shots or 0)
        return exact if run.shots is None else self._frequencies(exact, run.shots)

    def _exact(self, run: Run, block: Tensor) -> NDArray:
        is_shared = (block == block[0]).all(dim=0)
        circuit = _with_weights(run.circuit, tuple(is_shared.tolist()))
        simulation = exact_simulation(circuit, block[:, ~is_shared], self.noise)
        return simulation.expectations(block[0, is_shared], run.labels).numpy()

    def _frequencies(self, probabilities: NDArray, shots: int) -> NDArray:
        return self.rng.binomial(shots, probabilities.clip(0, 1)) / shots


@lru_cache(maxsize=64)
def _with_weights(circuit: Circuit, is_shared: tuple[bool, ...]) -> Circuit:
    """Return the circuit with the marked features as its weights."""
    places = np.where(is_shared, np.cumsum(is_shared), np.cumsum(np.logical_not(is_shared))) - 1
    return circuit.substitute(
        [(angles.w if shared else angles.x)[n] for shared, n in zip(is_shared, places, strict=True)]
    )
