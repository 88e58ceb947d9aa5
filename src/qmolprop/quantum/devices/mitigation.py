"""Readout correction, zero-noise extrapolation, and probabilistic error cancellation.

Each works on a compiled circuit, so the gates that routing adds count too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.quantum.angles import x
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.devices.jobs import Run
from qmolprop.quantum.gates import GATES, Gate, inverse_gates
from qmolprop.quantum.noise import NoiseModel
from qmolprop.quantum.observables import each_z

Measure = Callable[[list[Run]], list[NDArray]]
# Noise factor -> its weight in the parabola through all three, at zero (Richardson).
_RICHARDSON = {1: 15 / 8, 3: -10 / 8, 5: 3 / 8}
# Row P, column Q, over I, X, Y, Z: 1 if they commute, else -1.
_COMMUTES = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
_TURNS = math.pi * np.array([[0, 0], [1, 1], [0, 1], [1, 0]])  # RZ and RY that make I, X, Y, Z
_MAX_STRING = 10


def extrapolate(measure: Measure, run: Run) -> NDArray:
    """Return the values at no noise, from runs with each two-qubit gate 1, 3 and 5 times."""

    def folded(factor: int) -> Circuit:
        gates = []
        for gate in run.circuit.gates:
            repeats = factor // 2 if len(gate.qubits) == 2 else 0
            gates += [gate, *[*inverse_gates([gate]), gate] * repeats]
        return run.circuit.with_gates(gates)

    values = measure([run._replace(circuit=folded(factor)) for factor in _RICHARDSON])
    return np.tensordot(list(_RICHARDSON.values()), values, 1)


def cancel_errors(
    measure: Measure, run: Run, noise: NoiseModel, n_samples: int, rng: np.random.Generator
) -> NDArray:
    """Follow each gate by random Paulis, whose signed mean is the inverse of its noise.

    That undoes the Pauli part of the channel. The slight drift towards |0> from T1 remains.
    """
    gates: list[Gate] = []
    quasi: list[NDArray] = []
    for gate in run.circuit.gates:
        gates.append(gate)
        for qubit in () if GATES[gate.name].is_virtual else gate.qubits:
            first = run.circuit.n_features + 2 * len(quasi)
            gates += [Gate("rz", (qubit,), x[first]), Gate("ry", (qubit,), x[first + 1])]
            # The added RY is as noisy as any other, so its own channel is cancelled too.
            kept = np.diag(noise.transfer_matrix(len(gate.qubits)) * noise.transfer_matrix(1))
            quasi.append(_COMMUTES @ (1 / kept) / 4)
    weights = np.reshape(quasi, (-1, 4))
    norms = np.abs(weights).sum(axis=1)
    draws = rng.random((len(run.angles) * n_samples, len(quasi), 1))
    paulis = (draws > (np.abs(weights) / norms[:, None]).cumsum(axis=1)[:, :-1]).sum(axis=2)
    signs = np.sign(weights)[np.arange(len(quasi)), paulis].prod(axis=1)
    added = _TURNS[paulis].reshape(len(paulis), 2 * len(quasi))
    sampled = run._replace(
        circuit=run.circuit.with_gates(gates),
        angles=np.hstack([run.angles.repeat(n_samples, axis=0), added]),
        shots=run.shots and run.shots // n_samples,
        block_rows=run.block_rows * n_samples,
    )
    values = signs[:, None] * measure([sampled])[0]
    return norms.prod() * values.reshape(-1, n_samples, len(run.labels)).mean(axis=1)


def readout_response(measure: Measure, run: Run, shots: int | None) -> NDArray:
    """Return `(2, qubits)` a and b in `measured Z = a Z + b`, from all zeros and all ones."""
    circuit = Circuit(run.circuit.n_qubits, [("ry", qubit, x[0]) for qubit in run.qubits])
    labels, angles = tuple(each_z(len(run.qubits))), np.array([[0.0], [math.pi]])
    zeros, ones = measure([Run(circuit, run.qubits, labels, angles, shots, 2)])[0]
    return np.array([zeros - ones, zeros + ones]) / 2


def sub_strings(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the Pauli strings that `correct_readout` needs; the same shots give them all."""
    if any(len(label.replace("I", "")) > _MAX_STRING for label in labels):
        raise InputError(f"Readout correction takes observables on up to {_MAX_STRING} qubits.")
    return tuple(sorted({part for label in labels for part in _parts(label) if part.strip("I")}))


def correct_readout(
    measured: dict[str, NDArray], labels: Sequence[str], response: NDArray
) -> NDArray:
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
