"""A simulated noisy device for any of our circuits, on the state's Pauli expectations."""

from functools import reduce
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.quantum.circuit import Circuit, Gate
from qmolprop.quantum.devices.device import Device, Job
from qmolprop.quantum.noise import Noise, noise_model
from qmolprop.quantum.observables import frequencies, with_shot_noise

MAX_QUBITS = 11
_VALUES_PER_PASS = 2**20
_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_PAIRS = np.array([np.kron(a, b) for a in _PAULIS for b in _PAULIS])
_FIXED = {"h": np.array([[1, 1], [1, -1]]) / np.sqrt(2), "cx": np.eye(4)[[0, 1, 3, 2]]}
_GENERATORS = {"ry": _PAULIS[2], "rz": _PAULIS[3], "rzz": _PAIRS[15]}


class NoisyDevice(Device):
    """`noise` follows every gate but RZ, which hardware does by bookkeeping. See `Device`."""

    def __init__(self, noise: Noise, **options: Any) -> None:
        super().__init__(noise=noise_model(noise), **options)
        self._noise = noise_model(noise)

    def measure(self, job: Job) -> NDArray:
        circuit, labels, x, w, shots, factor = job
        gates: list[Gate] = []
        for gate in circuit.gates:
            gates += [gate, *[gate.inverse(), gate] * (factor // 2 * (len(gate.qubits) - 1))]
        circuit = Circuit(circuit.n_qubits, tuple(gates))
        places = [int("".join(str("IXYZ".index(p)) for p in label[::-1]), 4) for label in labels]
        values = self._read(circuit, x, w, places, [len(s.replace("I", "")) for s in labels])
        return with_shot_noise(torch.from_numpy(values), shots, self.rng).numpy()

    def zero_probabilities(self, circuit: Circuit, x: NDArray) -> NDArray:
        subsets = [f"{number:b}" for number in range(2**circuit.n_qubits)]
        places, sizes = [3 * int(s, 4) for s in subsets], [s.count("1") for s in subsets]
        exact = self._read(circuit, x, np.empty((len(x), 0)), places, sizes).mean(axis=1)
        return (
            frequencies(torch.from_numpy(exact), self.shots, self.rng).numpy()
            if self.shots
            else exact
        )

    def _read(self, circuit: Circuit, x: NDArray, w: NDArray, places: list, sizes: list) -> NDArray:
        n = circuit.n_qubits
        if n > MAX_QUBITS:
            raise InputError(f"NoisyDevice takes up to {MAX_QUBITS} qubits, not {n}.")
        step, blocks = max(1, _VALUES_PER_PASS // 4**n), []
        for at in range(0, len(x), step):
            features, weights = x[at : at + step].T, w[at : at + step].T
            zero = reduce(np.multiply.outer, [np.array([1.0, 0, 0, 1])] * n)
            state = np.broadcast_to(zero, (features.shape[1], *zero.shape))
            for gate in circuit.gates:
                axes, last = [1 + q for q in gate.qubits], range(-len(gate.qubits), 0)
                moved, matrix = (
                    np.moveaxis(state, axes, last),
                    self._channel(gate, features, weights),
                )
                turned = moved.reshape(len(moved), -1, matrix.shape[-1]) @ matrix.mT
                state = np.moveaxis(turned.reshape(moved.shape), last, axes)
            blocks.append(state.reshape(len(state), -1)[:, places])
        return np.vstack(blocks) * (1 - 2 * self._noise.readout_error) ** np.array(sizes)

    def _channel(self, gate: Gate, x: NDArray, w: NDArray) -> NDArray:
        """Return the gate and its noise as matrices on Pauli expectations, one or one a row."""
        width = len(gate.qubits)
        if gate.angle is None:
            ideal = _transfer(_FIXED[gate.name], _FIXED[gate.name])
        else:  # exp(-i angle G / 2) acts through 1, the cosine and the sine
            one, turn = np.eye(2**width), -1j * _GENERATORS[gate.name]
            stay, flip, cross = _transfer(one, one), _transfer(turn, turn), _transfer(turn, one)
            angle = gate.angle.value(x, w)[:, None, None]
            ideal = (stay + flip) / 2 + np.cos(angle) * (stay - flip) / 2 + np.sin(angle) * cross
        if gate.name == "rz":
            return ideal
        noise = self._noise.transfer_matrix(width)
        return (noise if width == 1 else np.kron(noise, noise)) @ ideal


def _transfer(left: NDArray, right: NDArray) -> NDArray:
    """Return the real part of rho -> left rho right^dagger, in the Pauli basis."""
    basis = _PAULIS if len(left) == 2 else _PAIRS
    return np.einsum("iab,jba->ij", basis, left @ basis @ right.conj().T).real / len(left)
