"""Running fitted models' circuits somewhere other than the exact simulator, with mitigation."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum import mitigation
from qmolprop.quantum.active import ACTIVE
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.noise import NoiseModel

METHODS = ("readout", "zne", "pec")


class Device:
    """Inside `with device:`, every quantum model and head predicts on it.

    `mitigation` names any of `readout`, `zne` and `pec`; the last two exclude each other. Each
    circuit gets `shots`, which PEC shares out over its `pec_samples`. `shots_used` counts them.
    """

    def __init__(
        self,
        *,
        shots: int | None = None,
        mitigation: str | Sequence[str] = (),
        noise: NoiseModel | None = None,
        pec_samples: int = 200,
        seed: int | None = 0,
    ) -> None:
        self.mitigation = mitigation.split("+") if isinstance(mitigation, str) else [*mitigation]
        for method in self.mitigation:
            check_choice("mitigation", method, METHODS)
        if {"zne", "pec"} <= set(self.mitigation):
            raise InputError("Choose one of zne and pec: both remove the same gate errors.")
        if "pec" in self.mitigation and noise is None:
            raise InputError("PEC needs the noise that it is to cancel: give `noise` or `backend`.")
        if (shots is not None and shots < 1) or pec_samples < 1:
            raise InputError("shots and pec_samples must be at least 1.")
        self.shots, self.noise, self.pec_samples = shots, noise, pec_samples
        self.shots_used, self.rng = 0, np.random.default_rng(seed)
        self._readout: dict[int, NDArray] = {}
        self._tokens: list = []

    def __enter__(self) -> Self:
        self._tokens.append(ACTIVE.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        ACTIVE.reset(self._tokens.pop())

    def measure(
        self, circuit: Circuit, labels: list[str], x: NDArray, w: NDArray, shots: int | None
    ) -> NDArray:
        """Return raw `(rows, labels)` expectations, for each row of features and weights."""
        raise NotImplementedError

    def zero_probabilities(self, circuit: Circuit, x: NDArray) -> NDArray:
        """Return how often all qubits read 0, for each row of features."""
        raise NotImplementedError

    def expectations(self, circuit: Circuit, labels: list[str], x: NDArray, w: NDArray) -> NDArray:
        """Return mitigated `(rows, labels)` expectations at one set of weights."""
        weights = np.broadcast_to(w, (len(x), len(w)))
        if "pec" in self.mitigation:
            assert self.noise is not None
            count = min(self.pec_samples, self.shots or self.pec_samples)
            run = partial(self._corrected, labels, self.shots and self.shots // count)
            return mitigation.cancel_errors(run, circuit, x, weights, self.noise, count, self.rng)
        run = partial(self._corrected, labels, self.shots)
        if "zne" in self.mitigation:
            return mitigation.extrapolate(run, circuit, x, weights)
        return run(circuit, x, weights)

    def overlaps(self, feature_map: Circuit, A: NDArray, B: NDArray | None) -> NDArray:
        """Return the fidelity kernel, by undoing one row's circuit after another's. Unmitigated."""
        if self.mitigation:
            raise InputError("Mitigation applies to expectation values, not to fidelity kernels.")
        circuit = feature_map + feature_map.inverse(feature_offset=A.shape[1])
        kernel = np.eye(len(A)) if B is None else np.zeros((len(A), len(B)))
        i, j = np.triu_indices(len(A), 1) if B is None else np.indices(kernel.shape).reshape(2, -1)
        if len(i):
            kernel[i, j] = self.zero_probabilities(
                circuit, np.hstack([A[i], (A if B is None else B)[j]])
            )
        self.shots_used += len(i) * (self.shots or 0)
        return np.maximum(kernel, kernel.T) if B is None else kernel

    def _corrected(
        self, labels: list[str], shots: int | None, circuit: Circuit, x: NDArray, w: NDArray
    ) -> NDArray:
        if "readout" not in self.mitigation:
            return self._counted(circuit, labels, x, w, shots)
        parts = mitigation.sub_strings(labels)
        raw, n = self._counted(circuit, parts, x, w, shots), circuit.n_qubits
        if n not in self._readout:  # once, so it can afford many shots
            run = partial(self._counted, shots=self.shots and 20 * self.shots)
            self._readout[n] = mitigation.readout_response(run, n)
        return mitigation.correct_readout(
            dict(zip(parts, raw.T, strict=True)), labels, self._readout[n]
        )

    def _counted(
        self, circuit: Circuit, labels: list[str], x: NDArray, w: NDArray, shots: int | None
    ) -> NDArray:
        bases = {label.replace("I", "")[0] for label in labels}  # our strings use one letter each
        self.shots_used += len(x) * len(bases) * (shots or 0)
        return self.measure(circuit, labels, x, w, shots)
