"""Hardware noise as a channel after every gate, and the seven devices of the amine paper."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError, check_choice


@dataclass(frozen=True)
class NoiseModel:
    """After a gate, each of its qubits is depolarised, amplitude-damped and phase-damped.

    This is the amine paper's convention, and it is rough. Each qubit of a CNOT takes the whole
    `two_qubit_error` (X, Y and Z each with a third of it), and the damping rates
    1 - exp(-t / T1) and 1 - exp(-t / T2) do not together reproduce T2. The defaults are no noise.
    """

    one_qubit_error: float = 0.0
    two_qubit_error: float = 0.0
    readout_error: float = 0.0
    t1_s: float = math.inf
    t2_s: float = math.inf
    gate_time_s: float = 0.0

    def __post_init__(self) -> None:
        rates = (self.one_qubit_error, self.two_qubit_error, self.readout_error)
        if not all(0 <= rate <= 1 for rate in rates):
            raise InputError("Error rates must lie between 0 and 1.")
        if not (self.t1_s > 0 and self.t2_s > 0 and 0 <= self.gate_time_s < math.inf):
            raise InputError("T1 and T2 must be positive, and the gate time zero or more.")

    def transfer_matrix(self, gate_qubits: int) -> NDArray[np.float64]:
        """Return the channel on one qubit's (I, X, Y, Z) expectations, after a gate that wide."""
        kept = 1 - 4 / 3 * (self.one_qubit_error if gate_qubits == 1 else self.two_qubit_error)
        excited = math.exp(-self.gate_time_s / self.t1_s)
        coherent = math.sqrt(excited * math.exp(-self.gate_time_s / self.t2_s))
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
Noise = str | NoiseModel | None


def noise_model(noise: Noise) -> NoiseModel:
    """Return the model for a device's name, a model, or None (no noise)."""
    if isinstance(noise, NoiseModel):
        return noise
    return NoiseModel() if noise is None else DEVICES[device_name(noise)]


def device_name(text: str) -> str:
    """Return the key of `DEVICES` for a name such as "IBM-Fez"."""
    name = str(text).lower().replace("-", "_")
    check_choice("device", name, DEVICES)
    return name
