"""Circuits as data, exact simulators, noise, kernels, devices, and other SDKs' circuits."""

from qmolprop.quantum.angles import Angle, w, x
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.backends import backend_noise
from qmolprop.quantum.devices.noisy import NoisyDevice
from qmolprop.quantum.devices.qiskit import QiskitDevice
from qmolprop.quantum.diagnostics import entangling_capability, expressibility, gradient_variance
from qmolprop.quantum.expectations import expectation
from qmolprop.quantum.gates import GATES, Gate
from qmolprop.quantum.interop.pennylane import from_pennylane
from qmolprop.quantum.interop.qasm import from_qasm, to_qasm3
from qmolprop.quantum.interop.qiskit import from_qiskit, to_qiskit
from qmolprop.quantum.kernels import fidelity_kernel, projected_kernel
from qmolprop.quantum.library import (
    amplitude_encoding,
    angle_encoding,
    efficient_su2,
    iqp_encoding,
    qcnn,
    real_amplitudes,
    strongly_entangling_layers,
    zz_feature_map,
)
from qmolprop.quantum.noise import DEVICES, NoiseModel
from qmolprop.quantum.statevector.simulation import Simulation, statevector

__all__ = [
    "DEVICES",
    "GATES",
    "Angle",
    "Circuit",
    "Gate",
    "NoiseModel",
    "NoisyDevice",
    "QiskitDevice",
    "Simulation",
    "amplitude_encoding",
    "angle_encoding",
    "backend_noise",
    "efficient_su2",
    "entangling_capability",
    "expectation",
    "expressibility",
    "fidelity_kernel",
    "from_pennylane",
    "from_qasm",
    "from_qiskit",
    "gradient_variance",
    "iqp_encoding",
    "projected_kernel",
    "qcnn",
    "real_amplitudes",
    "statevector",
    "strongly_entangling_layers",
    "to_qasm3",
    "to_qiskit",
    "w",
    "x",
    "zz_feature_map",
]
