"""Running fitted models' circuits somewhere other than the exact simulator, with mitigation."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices import mitigation
from qmolprop.quantum.devices.active import ACTIVE
from qmolprop.quantum.noise import NoiseModel

METHODS = ("readout", "zne", "pec")


class Job(NamedTuple):
    """A circuit with features and weights for each row. Each two-qubit gate runs `factor` times."""

    circuit: Circuit
    labels: list[str]
    x: NDArray
    w: NDArray
    shots: int | None
    factor: int = 1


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

    def measure(self, job: Job) -> NDArray:
        """Return raw `(rows, labels)` expectations."""
        raise NotImplementedError

    def zero_probabilities(self, circuit: Circuit, x: NDArray) -> NDArray:
        """Return how often all qubits read 0, for each row of features."""
        raise NotImplementedError

    def expectations(self, circuit: Circuit, labels: list[str], x: NDArray, w: NDArray) -> NDArray:
        """Return mitigated `(rows, labels)` expectations at one set of weights."""
        job = Job(circuit, labels, x, np.broadcast_to(w, (len(x), len(w))), self.shots)
        if "zne" in self.mitigation:
            return mitigation.extrapolate(lambda k: self._corrected(job._replace(factor=k)))
        if "pec" not in self.mitigation:
            return self._corrected(job)
        assert self.noise is not None
        count = min(self.pec_samples, self.shots or self.pec_samples)

        def run(sampled: Circuit, x: NDArray, w: NDArray) -> NDArray:
            return self._corrected(Job(sampled, labels, x, w, self.shots and self.shots // count))

        return mitigation.cancel_errors(run, circuit, x, job.w, self.noise, count, self.rng)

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

    def _corrected(self, job: Job) -> NDArray:
        if "readout" not in self.mitigation:
            return self._counted(job)
        parts, n = mitigation.sub_strings(job.labels), job.circuit.n_qubits
        raw = dict(zip(parts, self._counted(job._replace(labels=parts)).T, strict=True))
        if n not in self._readout:  # once, so it can afford many shots
            shots = self.shots and 20 * self.shots
            self._readout[n] = mitigation.readout_response(
                lambda c, labels, x: self._counted(Job(c, labels, x, x[:, :0], shots)), n
            )
        return mitigation.correct_readout(raw, job.labels, self._readout[n])

    def _counted(self, job: Job) -> NDArray:
        bases = {label.replace("I", "")[:1] for label in job.labels}  # ours use one letter each
        self.shots_used += len(job.x) * len(bases) * (job.shots or 0)
        return self.measure(job)
