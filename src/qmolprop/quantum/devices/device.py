"""Running circuits somewhere other than the exact simulator, with mitigation."""

import copy
import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import Module

from qmolprop.errors import InputError, check_choice
from qmolprop.quantum import angles
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices import mitigation
from qmolprop.quantum.devices.active import using
from qmolprop.quantum.devices.jobs import Cost, Limits, Run, pack
from qmolprop.quantum.devices.shifts import free_angles
from qmolprop.quantum.gates import on_two_qubits
from qmolprop.quantum.noise import Noise, NoiseModel, noise_model

METHODS = ("readout", "zne", "pec")
_CALIBRATION_SHOTS = 20  # times a circuit's: readout is calibrated once, so it can afford many


class Device:
    """Inside `with device:`, every quantum model, kernel and layer trains and predicts on it.

    `mitigation` names any of `readout`, `zne` and `pec`; the last two exclude each other. Each
    circuit gets `shots`, which PEC shares out over its `pec_samples`. `shots_used` counts them.
    """

    limits = Limits()

    def __init__(
        self,
        *,
        shots: int | None = None,
        mitigation: str | Sequence[str] = (),
        noise: Noise = None,
        pec_samples: int = 200,
        seed: int | np.random.Generator | None = 0,
    ) -> None:
        self.mitigation = mitigation.split("+") if isinstance(mitigation, str) else [*mitigation]
        for method in self.mitigation:
            check_choice("mitigation", method, METHODS)
        if {"zne", "pec"} <= set(self.mitigation):
            raise InputError("Choose one of zne and pec: both remove the same gate errors.")
        if "pec" in self.mitigation and noise is None:
            raise InputError("PEC needs the noise that it is to cancel: give `noise` or `backend`.")
        if any(n is not None and (n < 1 or n % 1) for n in (shots, pec_samples)):
            raise InputError("shots and pec_samples must be whole numbers, at least 1.")
        self.shots, self.noise, self.pec_samples = shots, noise_model(noise), pec_samples
        self.shots_used, self.rng = 0, np.random.default_rng(seed)
        self._readout: dict[tuple[int, ...], NDArray] = {}
        self._blocks: list[ExitStack] = []
        self._dry_cost: Cost | None = None

    def __enter__(self) -> Self:
        self._blocks.append(ExitStack())
        self._blocks[-1].enter_context(using(self))
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.pop().close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_blocks": []}

    @property
    def simulated_noise(self) -> NoiseModel | None:
        """The noise under which an exact simulation gives this device's mean values, if any."""
        return None

    def dry_run(self, work: Callable, *arguments: Any, **options: Any) -> Cost:
        """Return what a call such as `dry_run(model.fit, X, y)` would send, and send nothing.

        Measurements give random numbers, so it runs on copies of its model and of any among the
        arguments. A function that reaches a model in another way is refused.
        """
        reached = inspect.getclosurevars(work) if inspect.isfunction(work) else ({}, {})
        if names := [name for own in reached[:2] for name, item in own.items() if _is_model(item)]:
            raise InputError(
                f"A dry run would change {names[0]}. Give its method, or pass it as an argument."
            )
        arguments = tuple(copy.deepcopy(item) if _is_model(item) else item for item in arguments)
        options = {
            k: copy.deepcopy(item) if _is_model(item) else item for k, item in options.items()
        }
        rehearsal = copy.copy(self)
        rehearsal.rng, rehearsal._readout = np.random.default_rng(0), dict(self._readout)
        rehearsal._dry_cost = cost = Cost()
        with rehearsal:
            copy.deepcopy(work)(*arguments, **options)
        return cost

    def compile(self, circuit: Circuit) -> tuple[Circuit, tuple[int, ...]]:
        """Return the circuit as this device runs it, and where each of its qubits ends."""
        return circuit.with_gates(on_two_qubits(circuit.gates)), tuple(range(circuit.n_qubits))

    def check(self, run: Run) -> None:
        """Raise `InputError` if this device cannot measure a run of this kind."""

    def measure(self, run: Run) -> NDArray:
        """Return raw `(rows, labels)` values."""
        raise NotImplementedError

    def measure_jobs(self, jobs: list[list[Run]]) -> list[list[NDArray]]:
        """Return the raw values of each run of each job."""
        return [[self.measure(run) for run in job] for job in jobs]

    def default_shots(self, of_kernel: bool) -> int | None:
        """Return the shots that a circuit gets if nobody names any."""
        return None

    def expectations(
        self,
        circuit: Circuit,
        labels: Sequence[str],
        x: NDArray,
        shots: int | None,
        block_rows: int,
    ) -> NDArray:
        """Return mitigated `(rows, labels)` expectations of a circuit that has no weights."""
        shots = shots or self.default_shots(of_kernel=False)
        run = Run(*self.compile(circuit), tuple(labels), x, shots, block_rows)
        if "zne" in self.mitigation:
            return mitigation.extrapolate(self._corrected, run)
        if "pec" in self.mitigation:
            count = min(self.pec_samples, shots or self.pec_samples)
            return mitigation.cancel_errors(self._corrected, run, self.noise, count, self.rng)
        return self._corrected([run])[0]

    def overlaps(self, circuit: Circuit, A: Any, B: Tensor | None, *, shots: int | None) -> NDArray:
        """Return the fidelity kernel, by undoing one row's circuit after another's."""
        if self.mitigation:
            raise InputError("Mitigation applies to expectation values, not to fidelity kernels.")
        free = free_angles(circuit)
        count = free.circuit.n_features
        undone = free.circuit.substitute([angles.x[count + k] for k in range(count)]).inverse()
        compiled, qubits = self.compile(free.circuit + undone)
        shots = shots or self.default_shots(of_kernel=True)
        run = Run(compiled, qubits, (), np.empty((0, 2 * count)), shots, 1)
        kernel = np.eye(len(A)) if B is None else np.zeros((len(A), len(B)))
        pairs = np.triu_indices(len(A), 1) if B is None else np.indices(kernel.shape).reshape(2, -1)
        if len(pairs[0]):
            kernel[tuple(pairs)] = self.measure_overlaps(run, circuit, A, B, tuple(pairs))
        return np.maximum(kernel, kernel.T) if B is None else kernel

    def measure_overlaps(
        self, run: Run, circuit: Circuit, A: Tensor, B: Tensor | None, pairs: tuple
    ) -> NDArray:
        """Return the overlap of each pair of rows. `run` lacks only their angles."""
        table = free_angles(circuit).table
        left, right = (table(rows, A.new_zeros(0)).numpy() for rows in (A, A if B is None else B))
        (values,) = self._send([run._replace(angles=np.hstack([left[pairs[0]], right[pairs[1]]]))])
        return values[:, 0]

    def _corrected(self, runs: list[Run]) -> list[NDArray]:
        """Measure runs that share their qubits and labels, and undo the readout's errors."""
        if "readout" not in self.mitigation:
            return self._send(runs)
        first, parts = runs[0], mitigation.sub_strings(runs[0].labels)
        raw = self._send([run._replace(labels=parts) for run in runs])
        if first.qubits not in self._readout:
            shots = self.shots or first.shots
            shots = shots and int(min(_CALIBRATION_SHOTS * shots, self.limits.executions / 2))
            self._readout[first.qubits] = mitigation.readout_response(self._send, first, shots)
        response = self._readout[first.qubits]
        return [
            mitigation.correct_readout(
                dict(zip(parts, each.T, strict=True)), first.labels, response
            )
            for each in raw
        ]

    def _send(self, runs: list[Run]) -> list[NDArray]:
        self.check(runs[0])
        jobs = list(pack(runs, self.limits))
        if self._dry_cost is not None:
            self._dry_cost.jobs += len(jobs)
            for run in runs:
                self._dry_cost.add(run.circuit, run.n_circuits, run.shots)
            return [self.rng.random((len(run.angles), len(run.labels) or 1)) for run in runs]
        found = self.measure_jobs([[piece for _, piece in job] for job in jobs])
        pieces = [[np.empty((0, len(run.labels) or 1))] for run in runs]
        for job, values in zip(jobs, found, strict=True):
            for (number, _), each in zip(job, values, strict=True):
                pieces[number].append(each)
        return [np.vstack(each) for each in pieces]


def _is_model(item: object) -> bool:
    return not isinstance(item, type) and (hasattr(item, "get_params") or isinstance(item, Module))
