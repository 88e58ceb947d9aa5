"""Readout correction, zero-noise extrapolation, and probabilistic error cancellation.

Each works on a `run`, which executes a circuit and gives `(rows, labels)` expectations.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Angle, Circuit, Gate
from qmolprop.quantum.library import angle_encoding
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.observables import pauli

Run = Callable[[Circuit, NDArray, NDArray], NDArray]
# Noise factor -> its weight in the parabola through all three, at zero (Richardson).
_RICHARDSON = {1: 15 / 8, 3: -10 / 8, 5: 3 / 8}
# Row P, column Q, over I, X, Y, Z: 1 if they commute, else -1.
_COMMUTES = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
_TURNS = math.pi * np.array([[0, 0], [1, 1], [0, 1], [1, 0]])  # RZ and RY that make I, X, Y, Z
_MAX_STRING = 10


def extrapolate(run: Callable[[int], NDArray]) -> NDArray:
    """Return the values at no noise, from `run(factor)` with each two-qubit gate so many times."""
    return np.add.reduce([weight * run(factor) for factor, weight in _RICHARDSON.items()])


def cancel_errors(
    run: Run,
    circuit: Circuit,
    x: NDArray,
    w: NDArray,
    noise: NoiseModel,
    n_samples: int,
    rng: np.random.Generator,
) -> NDArray:
    """Follow each gate by random Paulis, whose signed mean is the inverse of its noise.

    That undoes the Pauli part of the channel. The slight drift towards |0> from T1 remains.
    """
    gates: list[Gate] = []
    quasi: list[NDArray] = []
    for gate in circuit.gates:
        gates.append(gate)
        for qubit in gate.qubits if gate.name != "rz" else ():
            first = w.shape[1] + 2 * len(quasi)
            gates += [
                Gate(n, (qubit,), Angle("w", (first + k,))) for k, n in enumerate(("rz", "ry"))
            ]
            # The added RY is as noisy as any other, so its own channel is cancelled too.
            kept = np.diag(noise.transfer_matrix(len(gate.qubits)) * noise.transfer_matrix(1))
            quasi.append(_COMMUTES @ (1 / kept) / 4)
    weights, norms = np.array(quasi), np.abs(quasi).sum(axis=1)
    draws = rng.random((len(x) * n_samples, len(quasi), 1))
    paulis = (draws > (np.abs(weights) / norms[:, None]).cumsum(axis=1)[:, :-1]).sum(axis=2)
    signs = np.sign(weights)[np.arange(len(quasi)), paulis].prod(axis=1)
    added = _TURNS[paulis].reshape(len(paulis), -1)
    values = run(
        Circuit(circuit.n_qubits, tuple(gates)),
        x.repeat(n_samples, axis=0),
        np.hstack([w.repeat(n_samples, axis=0), added]),
    )
    return norms.prod() * (signs[:, None] * values).reshape(len(x), n_samples, -1).mean(axis=1)


def readout_response(run: Callable[..., NDArray], n_qubits: int) -> NDArray:
    """Return `(2, qubits)` a and b in `measured Z = a Z + b`, from all zeros and all ones."""
    labels = [pauli(n_qubits, "Z", [qubit]) for qubit in range(n_qubits)]
    x = np.array([[0.0], [math.pi]]).repeat(n_qubits, axis=1)
    zeros, ones = run(angle_encoding(n_qubits), labels, x)
    return np.array([zeros - ones, zeros + ones]) / 2


def sub_strings(labels: list[str]) -> list[str]:
    """Return the Pauli strings that `correct_readout` needs; the same shots give them all."""
    if any(len(label.replace("I", "")) > _MAX_STRING for label in labels):
        raise InputError(f"Readout correction takes observables on up to {_MAX_STRING} qubits.")
    return sorted({part for label in labels for part in _parts(label) if part.strip("I")})


def correct_readout(measured: dict[str, NDArray], labels: list[str], response: NDArray) -> NDArray:
    """Return each label's product of `(measured Z - b) / a`, multiplied out."""
    slope, bias = response[:, ::-1]  # a label has qubit 0 last
    columns = []
    for label in labels:
        letters = np.array(list(label))
        terms = (
            (-bias[np.array(list(part)) != letters]).prod() * measured.get(part, 1.0)
            for part in _parts(label)
        )
        columns.append(sum(terms) / slope[letters != "I"].prod())
    return np.column_stack(columns)


def _parts(label: str) -> Iterator[str]:
    return map("".join, product(*(sorted({letter, "I"}) for letter in label)))
