"""Any Qiskit primitive as a device."""

import math
from collections import defaultdict, deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import DeviceError, InputError
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.backends import backend_noise, working_target
from qmolprop.quantum.devices.device import Device
from qmolprop.quantum.devices.jobs import Limits, Run
from qmolprop.quantum.gates import expand
from qmolprop.quantum.interop.qiskit import from_qiskit, to_qiskit
from qmolprop.quantum.observables import letters

_DEFAULT_KERNEL_SHOTS = 4096
_UNKNOWN_TO_AER = ("ch", "iswap")
_REMEMBERED_RUNS = 20_000


class QiskitDevice(Device):
    """Any Qiskit `EstimatorV2`, and for fidelity kernels a `SamplerV2`. See `Device`.

    With a `backend`, circuits are transpiled for its working qubits, and PEC cancels its calibrated
    noise unless given other `noise`. With no `shots`, the estimator's own precision holds. After a
    job fails, the same call again sends only what did not finish.
    """

    # IBM's limits, less a margin for its rounding of shots and the gates of its twirling.
    limits = Limits(executions=9_000_000, instructions_per_qubit=18_000_000, circuits=20_000)

    def __init__(
        self, estimator: Any = None, *, sampler: Any = None, backend: Any = None, **options: Any
    ) -> None:
        if hasattr(estimator, "target") or "Sampler" in type(estimator).__name__:
            raise InputError("Give an EstimatorV2 first, and any others as sampler= and backend=.")
        backend = backend or _own_backend(estimator or sampler)
        if backend is not None and "pec" in options.get("mitigation", ()):
            options = {"noise": backend_noise(backend)} | options
        super().__init__(**options)
        if "noise" in options and "pec" not in self.mitigation:
            raise InputError("`noise` says what PEC cancels. To simulate it, use NoisyDevice.")
        own = getattr(estimator, "options", None)
        if self.mitigation and getattr(own, "resilience_level", 0) != 0:
            raise InputError(
                "This estimator mitigates errors itself, as IBM's does by default. Give it "
                'options={"resilience_level": 0}, or leave out `mitigation`.'
            )
        self.estimator, self.sampler, self.backend = estimator, sampler, backend
        self._compiled: dict[Circuit, tuple[Circuit, tuple[int, ...]]] = {}
        self._native: dict[tuple, Any] = {}
        self._first_draws = self.rng.bit_generator.state
        self._finished: deque[tuple[tuple, NDArray]] = deque(maxlen=_REMEMBERED_RUNS)
        self._kept: dict[tuple, deque[NDArray]] = defaultdict(deque)  # from before a failure

    def default_shots(self, of_kernel: bool) -> int | None:
        if of_kernel:
            return _option(self.sampler, "default_shots") or _DEFAULT_KERNEL_SHOTS
        precision = _option(self.estimator, "default_precision")
        return _option(self.estimator, "default_shots") or (precision and math.ceil(precision**-2))

    def compile(self, circuit: Circuit) -> tuple[Circuit, tuple[int, ...]]:
        if self.backend is None:
            known = expand(circuit.gates, lambda name: name not in _UNKNOWN_TO_AER)
            return super().compile(circuit.with_gates(known))
        if circuit not in self._compiled:
            self._compiled[circuit] = self._transpile(circuit)
        return self._compiled[circuit]

    def check(self, run: Run) -> None:
        if run.labels and self.estimator is None:
            raise InputError("This model reads expectation values: give an estimator.")
        if not run.labels and self.sampler is None:
            raise InputError("A fidelity kernel is measured by sampling: give a sampler.")

    def measure_jobs(self, jobs: list[list[Run]]) -> list[list[NDArray]]:
        kept = [[self._recall(run) for run in job] for job in jobs]
        failures, sent = [], []
        for job, values in zip(jobs, kept, strict=True):  # all wait in the queue together
            if missing := [place for place, each in enumerate(values) if each is None]:
                pubs = [self._pub(job[place]) for place in missing]
                primitive = self.estimator if job[0].labels else self.sampler
                try:
                    sent.append((job, values, missing, primitive.run(pubs)))
                except Exception as error:  # each provider has its own kinds
                    failures.append(error)
        for job, values, missing, handle in sent:
            try:
                results = handle.result()
            except Exception as error:
                failures.append(error)
                continue
            for place, result in zip(missing, results, strict=True):
                values[place] = self._read(job[place], result)
        if failures:
            self._keep_finished()
            raise DeviceError(
                f"{len(failures)} of {len(jobs)} jobs failed: {failures[0]!r}. The finished ones "
                "are kept, so the same call on this device sends only the rest."
            ) from failures[0]
        return kept

    def _transpile(self, circuit: Circuit) -> tuple[Circuit, tuple[int, ...]]:
        from qiskit.transpiler import TranspilerError, generate_preset_pass_manager

        logical, target = to_qiskit(circuit), working_target(self.backend)
        try:
            routed = generate_preset_pass_manager(2, target=target, seed_transpiler=0).run(logical)
        except TranspilerError as error:
            raise InputError(
                f"The back end has no {circuit.n_qubits} working qubits for this circuit: {error}"
            ) from error
        ends = routed.layout.final_index_layout() if routed.layout else range(circuit.n_qubits)
        routed.global_phase = 0
        return from_qiskit(routed, features=logical.parameters, all_used=False), tuple(ends)

    def _pub(self, run: Run) -> tuple:
        from qiskit.quantum_info import SparsePauliOp

        circuit = self._native_circuit(run)
        values = run.angles[:, [parameter.index for parameter in circuit.parameters]]
        if not run.labels:
            return circuit, values, run.shots
        terms = [
            ("".join(own.values()), [run.qubits[qubit] for qubit in own], 1)
            for own in map(letters, run.labels)
        ]
        strings = [[SparsePauliOp.from_sparse_list([term], circuit.num_qubits)] for term in terms]
        # Just over the exact precision, so that rounding adds no shot.
        return circuit, strings, values, run.shots and (run.shots - 1e-3) ** -0.5

    def _native_circuit(self, run: Run) -> Any:
        """Translate what mitigation added, with no optimisation that would take it out again."""
        from qiskit import ClassicalRegister, transpile

        key = run.circuit, () if run.labels else run.qubits
        if key not in self._native:
            circuit = to_qiskit(run.circuit)
            if self.backend is not None:
                basis = {gate.name for gate in run.circuit.gates} | {"rz", "sx", "rx"}
                basis &= set(self.backend.target.operation_names)
                circuit = transpile(circuit, basis_gates=sorted(basis), optimization_level=0)
            if not run.labels:
                circuit.add_register(bits := ClassicalRegister(len(run.qubits), "meas"))
                circuit.measure(run.qubits, bits)
            self._native[key] = circuit
        return self._native[key]

    def _read(self, run: Run, result: Any) -> NDArray:
        self.shots_used += run.n_circuits * (run.shots or 0)
        data = result.data
        values = data.evs.T if run.labels else (data.meas.bitcount() == 0).mean(axis=1)[:, None]
        self._finished.append((run.key(), values))
        return values

    def _recall(self, run: Run) -> Any:
        earlier = self._kept.get(run.key()) if self._kept else None
        if not earlier:
            return None
        self._finished.append((run.key(), earlier[0]))
        return earlier.popleft()

    def _keep_finished(self) -> None:
        """Let each result serve once more. PEC starts its draws again, to ask for the same runs."""
        while self._finished:
            key, values = self._finished.popleft()
            self._kept[key].append(values)
        self.rng.bit_generator.state = self._first_draws


def _own_backend(primitive: Any) -> Any:
    """`BackendEstimatorV2` has its back end as a property, and IBM's primitives as a method."""
    backend = getattr(primitive, "backend", None)
    return backend() if callable(backend) else backend


def _option(primitive: Any, name: str) -> Any:
    """Return a number that a primitive has among its options or as its own attribute, or None."""
    value = getattr(getattr(primitive, "options", primitive), name, None)
    return value if isinstance(value, int | float | np.number) and value else None
