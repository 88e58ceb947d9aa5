"""Hardware noise as a channel after every gate, and the seven devices of the amine paper."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError, check_choice


@dataclass(frozen=True)
class NoiseModel:
    """After a gate, each of its qubits is depolarised, amplitude-damped and phase-damped.

    This is the amine paper's convention, and it is rough. Each qubit of a CNOT takes the whole
    `two_qubit_error` (X, Y and Z each with a third of it), and the damping rates
    1 - exp(-t / T1) and 1 - exp(-t / T2) do not together reproduce T2; `calibrated` makes up
    for both. The defaults are no noise.
    """

    one_qubit_error: float = 0.0
    two_qubit_error: float = 0.0
    readout_error: float = 0.0
    t1_s: float = math.inf
    t2_s: float = math.inf
    gate_time_s: float = 0.0
    one_qubit_time_s: float | None = None  # if it differs from `gate_time_s`

    @classmethod
    def calibrated(
        cls,
        *,
        errors: tuple[float, float],
        times_s: tuple[float, float],
        readout_error: float,
        t1_s: float,
        t2_s: float,
    ) -> Self:
        """Return the model whose channels have a device's T1, T2 and average gate infidelities.

        `errors` and `times_s` are those of a one-qubit and a two-qubit gate. Depolarising makes up
        what relaxation leaves of each error, and is zero where relaxation alone exceeds it.
        """
        dephasing = 2 / t2_s - 1 / t1_s
        times = t1_s, 1 / dephasing if dephasing > 0 else math.inf, times_s[1], times_s[0]
        relaxing, rates = cls(0.0, 0.0, 0.0, *times), []
        for width, error in enumerate(errors, 1):
            each_qubit = (1 - error * (1 + 2**-width)) ** (1 / width)  # its process fidelity
            kept = (4 * each_qubit - 1) / (np.trace(relaxing.transfer_matrix(width)) - 1)
            rates.append(max(0.0, float(0.75 * (1 - kept))))
        return cls(rates[0], rates[1], readout_error, *times)

    def __post_init__(self) -> None:
        rates = (self.one_qubit_error, self.two_qubit_error, self.readout_error)
        if not all(0 <= rate <= 1 for rate in rates):
            raise InputError("Error rates must lie between 0 and 1.")
        times = (self.gate_time_s, self.one_qubit_time_s or 0)
        if not (self.t1_s > 0 and self.t2_s > 0 and all(0 <= t < math.inf for t in times)):
            raise InputError("T1 and T2 must be positive, and the gate time zero or more.")

    def transfer_matrix(self, gate_qubits: int) -> NDArray[np.float64]:
        """Return the channel on one qubit's (I, X, Y, Z) expectations, after a gate that wide."""
        kept = 1 - 4 / 3 * (self.one_qubit_error if gate_qubits == 1 else self.two_qubit_error)
        own = self.one_qubit_time_s if gate_qubits == 1 else None
        time_s = self.gate_time_s if own is None else own
        excited = math.exp(-time_s / self.t1_s)
        coherent = math.sqrt(excited * math.exp(-time_s / self.t2_s))
        matrix = np.diag([1, kept * coherent, kept * coherent, kept * excited])
        matrix[3, 0] = 1 - excited
        return matrix


# Table S8, with the one-qubit errors of Yonsei, Brussels and Strasbourg as in the authors' code.
DEVICES = {
    "ibm_fez": NoiseModel(2.703e-4, 2.792e-3, 1.645e-2, 1.181e-4, 9.141e-5, 6.8e-8),
    "ibm_marrakesh": NoiseModel(2.460e-4, 3.410e-3, 1.540e-2, 1.780e-4, 1.139e-4, 6.8e-8),
    "ibm_torino": NoiseModel(3.508e-4, 6.250e-3, 2.000e-2, 1.661e-4, 1.358e-4, 6.8e-8),
    "ibm_yonsei": NoiseModel(2.944e-4, 3.890e-2, 2.080e-2, 2.415e-4, 1.540e-4, 8.4e-8),
    "ibm_brisbane": NoiseModel(2.549e-4, 1.650e-2, 1.440e-2, 2.239e-4, 1.395e-4, 6.6e-7),
    "ibm_brussels": NoiseModel(2.822e-4, 2.860e-2, 2.420e-2, 2.667e-4, 1.222e-4, 6.6e-7),
    "ibm_strasbourg": NoiseModel(2.649e-4, 2.910e-2, 1.840e-2, 2.665e-4, 1.488e-4, 6.6e-7),
}
IDEAL = NoiseModel()
Noise = str | NoiseModel | None


def noise_model(noise: Noise) -> NoiseModel:
    """Return the model for a device's name, a model, or None (no noise)."""
    if isinstance(noise, NoiseModel):
        return noise
    return IDEAL if noise is None else DEVICES[device_name(noise)]


def device_name(text: str) -> str:
    """Return the key of `DEVICES` for a name such as "IBM-Fez"."""
    name = str(text).lower().replace("-", "_")
    check_choice("device", name, DEVICES)
    return name
