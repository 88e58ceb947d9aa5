"""A narrow circuit on many rows, with its trained gates collapsed into one matrix.

The kernel runs those gates on the 2^n basis states alone. Two matrix products then carry all rows
forwards and backwards.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.quantum.angles import sources_of
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.library import angle_encoding
from qmolprop.quantum.observables import pauli_masks
from qmolprop.quantum.statevector.plan import plan
from qmolprop.quantum.statevector.tiles import TiledSimulation, Waves, split_encoding

_MAX_QUBITS, _MAX_AMPLITUDES, _MIN_ROWS_PER_STATE = 6, 2**22, 6
_PRODUCTS_PER_PAIR = 11  # the kernel's, forwards and backwards
_READING_WORK = 40  # for each amplitude, in products


class CollapsedSimulation:
    """Stands in for a `TiledSimulation` that gives expectations."""

    def __init__(self, circuit: Circuit, x: Tensor, labels: Sequence[str]) -> None:
        (encoding, trained), n = split_encoding(circuit), circuit.n_qubits
        basis = np.arange(2**n)
        turns = x.new_tensor(np.pi * (basis[:, None] >> np.arange(n) & 1))
        gates = angle_encoding(n).gates + trained.gates
        self._basis = TiledSimulation(Circuit(n, gates, n_weights=circuit.n_weights), turns, None)
        self.ansatz, self.dtype = self._basis.ansatz, self._basis.dtype
        self.waves, self.waves_at = self._basis.waves, self._basis.waves_at
        self._is_complex = self._basis.width == 2
        encoder = TiledSimulation(encoding, x, None)
        states = encoder.forward(encoder.waves_at(x.new_zeros(0).numpy()))
        # Real and any imaginary parts, as `(parts, 2^n, rows)`.
        self._encoded = np.ascontiguousarray(states[..., : encoder.width].T)
        masks = np.array([pauli_masks(label)[1] for label in labels])
        self._signs = np.where(np.bitwise_count(masks[:, None] & basis) % 2, -1, 1).astype(
            self.dtype
        )
        shape = max(self._basis.width, encoder.width), *self._encoded.shape[1:]
        self._final, self._room = np.empty((2, *shape), self.dtype)
        self._final_for: Waves | None = None

    @staticmethod
    def is_cheaper(circuit: Circuit, x: Tensor, labels: Sequence[str] | None) -> bool:
        """Say whether it applies: to strings of Z, after trained gates that read no feature."""
        size = 2**circuit.n_qubits
        if labels is None or x.requires_grad or circuit.n_qubits > _MAX_QUBITS:
            return False
        if not _MIN_ROWS_PER_STATE * size <= len(x) <= _MAX_AMPLITUDES // size:
            return False
        encoding, trained = split_encoding(circuit)
        reads_features = any("x" in sources_of(angle) for angle in trained.angles)
        is_diagonal = set("".join(labels)) <= {"I", "Z"}
        if reads_features or not (is_diagonal and encoding.gates and trained.gates):
            return False
        by_kernel = plan(trained, from_zero=False)
        by_matrix = 2 * size * (1 if by_kernel.is_real else 2) + _READING_WORK
        return by_matrix < _PRODUCTS_PER_PAIR * by_kernel.work / size

    def angles(self, x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Return the angles for the basis states. The rows of `x` are already encoded."""
        return self._basis.angles(self._basis.x, weights)

    def forward(self, waves: Waves) -> NDArray:
        squares = np.square(self._final_parts(waves), out=self._room)
        return (self._signs @ squares).sum(axis=0).T

    def backward(self, waves: Waves, slopes: NDArray, of_rows: bool) -> tuple[NDArray, NDArray]:
        cotangents, size = self._room, self._signs.shape[1]
        weights = np.dot(self._signs.T, 2 * slopes.T)
        np.multiply(self._final_parts(waves), weights, out=cotangents)
        of_columns = np.zeros((size, size, 2), self.dtype)
        for part, encoded in enumerate(self._encoded):
            of_columns[..., 0] += encoded @ cotangents[part].T
            if self._is_complex:  # the imaginary part of conj(encoded) times the cotangents
                of_columns[..., 1] += (1, -1)[part] * (encoded @ cotangents[1 - part].T)
        return self._basis.backward(waves, of_columns, of_rows)

    def _final_parts(self, waves: Waves) -> NDArray:
        if self._final_for is not waves:
            matrix, imaginary = np.ascontiguousarray(self._basis.forward(waves).T)
            if self._is_complex:
                n_rows = self._final.shape[-1]
                stacked = self._encoded.reshape(-1, n_rows)
                matrix = np.block([[matrix, -imaginary], [imaginary, matrix]])[:, : len(stacked)]
                np.matmul(matrix, stacked, out=self._final.reshape(-1, n_rows))
            else:
                np.matmul(matrix, self._encoded, out=self._final)
            self._final_for = waves
        return self._final
