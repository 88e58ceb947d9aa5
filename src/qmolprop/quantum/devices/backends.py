"""What a Qiskit back end says of itself: its calibration, and which of its parts work."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from qmolprop.errors import InputError, require_extra
from qmolprop.quantum.gates import GATES
from qmolprop.quantum.noise import NoiseModel

_DEAD_ERROR = (
    0.3  # IBM gives a gate that does not work an error of 1, and some fail almost as badly
)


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


def working_target(backend: Any) -> Any:
    """Return the back end's target less its dead qubits and dead gates, which routing would use."""
    from qiskit.transpiler import Target

    target = backend.target

    def is_dead(properties: Any) -> bool:
        return properties is not None and (properties.error or 0) >= _DEAD_ERROR

    names = [name for name in target.operation_names if name in (*GATES, "u", "measure")]
    dead = {
        places[0]
        for name in names
        for places, properties in target[name].items()
        if places and len(places) == 1 and is_dead(properties)
    }
    working = Target(num_qubits=target.num_qubits, qubit_properties=target.qubit_properties)
    for name in sorted(names):
        kept = {
            places: properties
            for places, properties in target[name].items()
            if not places
            or len(places) == 1
            or (dead.isdisjoint(places) and not is_dead(properties))
        }
        working.add_instruction(target.operation_from_name(name), kept, name=name)
    return working


def _median(values: list[float | None], what: str) -> float:
    known = [value for value in values if value is not None and math.isfinite(value)]
    if not known:
        raise InputError(f"The back end's calibration has no {what} on these qubits.")
    return float(np.median(known))
