"""All that touches Qiskit: circuits, primitives, and a back end's calibration."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError, require_extra
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.device import Device, Job
from qmolprop.quantum.noise import NoiseModel

_ROWS_PER_JOB = 2000
_DEFAULT_KERNEL_SHOTS = 4096


def to_qiskit(circuit: Circuit, weights: NDArray | None = None) -> Any:
    """Return a `QuantumCircuit` with the parameters `x[i]`, and without `weights`, `w[i]`."""
    require_extra("qiskit", "qiskit")
    from qiskit.circuit import ParameterVector, QuantumCircuit

    x = ParameterVector("x", circuit.n_features)
    w = ParameterVector("w", circuit.n_weights) if weights is None else weights.tolist()
    result = QuantumCircuit(circuit.n_qubits)
    for gate in circuit.gates:
        getattr(result, gate.name)(*([gate.angle.value(x, w)] if gate.angle else []), *gate.qubits)
    return result


class QiskitDevice(Device):
    """Any Qiskit `EstimatorV2`, and for fidelity kernels a `SamplerV2`. See `Device`.

    With a `backend`, circuits are transpiled for it, and PEC cancels its calibrated noise unless
    given other `noise`. With no `shots`, the estimator's own precision holds.
    """

    def __init__(
        self, estimator: Any = None, *, sampler: Any = None, backend: Any = None, **options: Any
    ) -> None:
        backend = backend or _own_backend(estimator or sampler)
        if backend is not None and "pec" in options.get("mitigation", ()):
            options = {"noise": backend_noise(backend)} | options
        super().__init__(**options)
        self.estimator, self.sampler, self.backend = estimator, sampler, backend
        self._compiled: dict[tuple[Circuit, bool], Any] = {}
        self._layouts: dict[int, list[int]] = {}

    def measure(self, job: Job) -> NDArray:
        from qiskit.quantum_info import SparsePauliOp

        if self.estimator is None:
            raise InputError("This model reads expectation values: give an estimator.")
        circuit, labels, x, w, shots, factor = job
        compiled = _folded(self._compile(circuit, measured=False), factor)
        observables = [[SparsePauliOp(label).apply_layout(compiled.layout)] for label in labels]
        jobs = [
            self.estimator.run([(compiled, observables, values)], precision=shots and shots**-0.5)
            for values in _bindings(compiled, x, w)
        ]
        return np.vstack([each.result()[0].data.evs.T for each in jobs])

    def zero_probabilities(self, circuit: Circuit, x: NDArray) -> NDArray:
        if self.sampler is None:
            raise InputError("A fidelity kernel is measured by sampling: give a sampler.")
        compiled, shots = self._compile(circuit, measured=True), self.shots or _DEFAULT_KERNEL_SHOTS
        jobs = [self.sampler.run([(compiled, v)], shots=shots) for v in _bindings(compiled, x, x)]
        return np.concatenate(
            [(j.result()[0].data.meas.bitcount() == 0).mean(axis=1) for j in jobs]
        )

    def _compile(self, circuit: Circuit, measured: bool) -> Any:
        from qiskit.transpiler import generate_preset_pass_manager

        if (circuit, measured) not in self._compiled:
            compiled = to_qiskit(circuit)
            if measured:
                compiled.measure_all()
            if self.backend is not None:
                if circuit.n_qubits > self.backend.num_qubits:
                    raise InputError(f"The back end has fewer than {circuit.n_qubits} qubits.")
                # Readout is calibrated on the qubits where the first circuit ends.
                layout = self._layouts.get(circuit.n_qubits)
                compiled = generate_preset_pass_manager(
                    2, self.backend, initial_layout=layout, seed_transpiler=0
                ).run(compiled)
                if compiled.layout is not None:
                    self._layouts.setdefault(circuit.n_qubits, compiled.layout.final_index_layout())
            self._compiled[circuit, measured] = compiled
        return self._compiled[circuit, measured]


def backend_noise(backend: Any, qubits: Sequence[int] | None = None) -> NoiseModel:
    """Return the noise with the median calibration of a back end, or of some of its `qubits`.

    A one-qubit gate is its SX, and a CNOT its native two-qubit gate. See `NoiseModel.calibrated`.
    """
    target = backend.target
    chosen = set(range(target.num_qubits) if qubits is None else qubits)

    def median(gates: Sequence[str], quantity: str) -> float:
        found = [
            getattr(properties, quantity)
            for name in gates
            for places, properties in target.get(name, {}).items()
            if properties and places and chosen.issuperset(places) and (properties.error or 0) < 1
        ]
        return _median(found, f"{quantity} of {' or '.join(gates)}")

    lifetimes = [p for q, p in enumerate(target.qubit_properties or ()) if q in chosen]
    one, two = ["sx"], ["cz", "ecr", "cx"]
    return NoiseModel.calibrated(
        errors=(median(one, "error"), median(two, "error")),
        times_s=(median(one, "duration"), median(two, "duration")),
        readout_error=median(["measure"], "error"),
        t1_s=_median([p.t1 for p in lifetimes], "T1"),
        t2_s=_median([p.t2 for p in lifetimes], "T2"),
    )


def fake_backend(name: str) -> Any:
    """Return IBM's stored snapshot of a device, such as `fake_fez`. It needs no account."""
    require_extra("qiskit", "qiskit_ibm_runtime")
    from qiskit_ibm_runtime import fake_provider

    stem = "".join(word.capitalize() for word in name.split("_"))
    found = getattr(fake_provider, stem, None) or getattr(fake_provider, f"{stem}V2", None)
    if found is None:
        raise InputError(f"qiskit-ibm-runtime has no back end {name!r}. Try fake_fez.")
    return found()


def _own_backend(primitive: Any) -> Any:
    """`BackendEstimatorV2` has its back end as a property, and IBM's primitives as a method."""
    backend = getattr(primitive, "backend", None)
    return backend() if callable(backend) else backend


def _folded(compiled: Any, factor: int) -> Any:
    """Repeat the gates after transpiling, so that none is cancelled and the routing's count too."""
    folded = compiled.copy_empty_like()
    for instruction in compiled.data:
        folded.append(instruction)
        for _ in range(factor // 2 * (len(instruction.qubits) == 2)):
            folded.append(instruction.operation.inverse(), instruction.qubits)
            folded.append(instruction)
    return folded


def _bindings(compiled: Any, x: NDArray, w: NDArray) -> list[NDArray]:
    columns = [(x if p.vector.name == "x" else w)[:, p.index] for p in compiled.parameters]
    return np.split(np.column_stack(columns), range(_ROWS_PER_JOB, len(x), _ROWS_PER_JOB))


def _median(values: list[float | None], what: str) -> float:
    known = [value for value in values if value is not None and math.isfinite(value)]
    if not known:
        raise InputError(f"The back end's calibration has no {what} on these qubits.")
    return float(np.median(known))
