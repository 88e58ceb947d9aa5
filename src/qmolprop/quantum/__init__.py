"""Circuits as data, exact simulators, noise and kernels."""

from qmolprop.quantum.circuit import Angle, Circuit, Gate
from qmolprop.quantum.devices.noisy import NoisyDevice
from qmolprop.quantum.interop.qiskit import QiskitDevice, backend_noise
from qmolprop.quantum.kernels import fidelity_kernel, projected_kernel
from qmolprop.quantum.library import angle_encoding, qcnn, real_amplitudes, zz_feature_map
from qmolprop.quantum.noise import DEVICES, NoiseModel
from qmolprop.quantum.observables import expectation
from qmolprop.quantum.statevector.simulation import Simulation, statevector

__all__ = [
    "DEVICES",
    "Angle",
    "Circuit",
    "Gate",
    "NoiseModel",
    "NoisyDevice",
    "QiskitDevice",
    "Simulation",
    "angle_encoding",
    "backend_noise",
    "expectation",
    "fidelity_kernel",
    "projected_kernel",
    "qcnn",
    "real_amplitudes",
    "statevector",
    "zz_feature_map",
]
