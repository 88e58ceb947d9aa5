"""Noisy gates as real matrices on the expectations of Pauli strings, in the order I, X, Y, Z."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from itertools import product

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.quantum.angle_table import gate_angles
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES, PAULIS
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.observables import letters
from qmolprop.quantum.operators import gate_operators

ZERO_STATE = (1.0, 0.0, 0.0, 1.0)


def gate_channels(circuit: Circuit, x: Tensor, weights: Tensor, noise: NoiseModel) -> list[Tensor]:
    """Return each gate with its noise: one matrix, or one a row. No gate may be on three qubits."""
    table = gate_angles(circuit)
    angles = table.shared(None, weights), table.per_row(x, weights)
    return gate_operators(circuit, *angles, partial(channel_parts, noise=noise))


@lru_cache(maxsize=512)
def channel_parts(name: str, noise: NoiseModel) -> NDArray[np.float64]:
    """Return the nine matrices that the products of a gate's waves (1, cos, sin) multiply."""
    kind = GATES[name]
    basis = np.array([reduce(np.kron, each) for each in product(PAULIS, repeat=kind.n_qubits)])
    turned = kind.parts[:, None, None] @ basis @ kind.parts.conj().mT[:, None]
    ideal = np.einsum("pij,abqji->abpq", basis, turned).real / len(basis[0])
    ideal = ideal.reshape(9, len(basis), len(basis))
    if kind.is_virtual:
        return ideal
    each = noise.transfer_matrix(kind.n_qubits)
    return (each if kind.n_qubits == 1 else np.kron(each, each)) @ ideal


def readout_factors(labels: Sequence[str], noise: NoiseModel) -> list[float]:
    """Return what readout errors leave of each string's expectation."""
    return [(1 - 2 * noise.readout_error) ** len(letters(label)) for label in labels]
