"""A chain's product and its gradient as compiled loops. Rows come last, to lie in one run.

The first five arguments of each are those of a `Links`, as arrays.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

_compiled: Any = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
_STEEP = 1e18  # arctan is level here, and the square still fits in single precision


@_compiled
def product(
    tables: NDArray,
    weight_index: NDArray,
    frequencies: NDArray,
    phases: NDArray,
    feature_index: NDArray,
    x: NDArray,
    weights: NDArray,
) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray]:
    """Return the values, and each step's weight phases, matrix, feature waves and input."""
    n_steps, n_rows, size = len(tables), len(x), round((tables.shape[2] / 3) ** 0.5)
    turns = np.empty((n_steps, len(phases)), x.dtype)
    matrices = np.empty((n_steps, size, 3 * size), x.dtype)
    waves = np.empty((n_steps, 2, n_rows), x.dtype)
    inputs = np.empty((n_steps, 3 * size, n_rows), x.dtype)
    flat_weights, state = weights.reshape(-1), np.zeros((size, n_rows), x.dtype)
    state[1] = 1
    for step in range(n_steps):
        for wave in range(len(phases)):
            turn = phases[wave]
            for place, index in enumerate(weight_index[step]):
                turn += flat_weights[index] * frequencies[place, wave]
            turns[step, wave] = turn
        np.dot(np.cos(turns[step]), tables[step], matrices[step].reshape(-1))
        own, cosine, sine = inputs[step], waves[step, 0], waves[step, 1]
        for row in range(n_rows):
            tangent = np.minimum(np.maximum(x[row, feature_index[step]], -_STEEP), _STEEP)
            cosine[row] = 1 / np.sqrt(1 + tangent * tangent)
            sine[row] = tangent * cosine[row]
        for entry in range(size):
            for row in range(n_rows):
                value = own[entry, row] = state[entry, row]
                own[size + entry, row] = cosine[row] * value
                own[2 * size + entry, row] = sine[row] * value
        n_read = 1 if step == n_steps - 1 else size  # of the last state, only the result
        np.dot(matrices[step, :n_read], own, state[:n_read])
    return state[0], turns, matrices, waves, inputs


@_compiled
def gradients(
    tables: NDArray,
    weight_index: NDArray,
    frequencies: NDArray,
    phases: NDArray,
    feature_index: NDArray,
    turns: NDArray,
    matrices: NDArray,
    waves: NDArray,
    inputs: NDArray,
    of_values: NDArray,
    of_x: NDArray,
    of_weights: NDArray,
) -> None:
    """Add the gradients to `of_x` and `of_weights`."""
    n_rows, size = len(of_values), matrices.shape[1]
    of_flat_weights, of_state = of_weights.reshape(-1), np.zeros((size, n_rows), tables.dtype)
    of_matrix, of_input = np.zeros_like(matrices[0]), np.empty_like(inputs[0])
    for row in range(n_rows):
        of_state[0, row] = of_values[row]
    for step in range(len(tables) - 1, -1, -1):
        own, cosine, sine = inputs[step], waves[step, 0], waves[step, 1]
        of_read = of_state[: 1 if step == len(tables) - 1 else size]
        np.dot(of_read, own.T, of_matrix[: len(of_read)])
        of_waves = np.dot(tables[step], of_matrix.reshape(-1))
        for wave in range(len(phases)):
            of_turn = -of_waves[wave] * np.sin(turns[step, wave])
            for place, index in enumerate(weight_index[step]):
                of_flat_weights[index] += of_turn * frequencies[place, wave]
        np.dot(matrices[step, : len(of_read)].T, of_read, of_input)
        of_angle = np.zeros(n_rows, tables.dtype)
        for entry in range(size if step else 2):  # the first state has no other numbers
            of_one, of_cosine, of_sine = (
                of_input[entry],
                of_input[size + entry],
                of_input[2 * size + entry],
            )
            with_cosine, with_sine, of_entry = (
                own[size + entry],
                own[2 * size + entry],
                of_state[entry],
            )
            for row in range(n_rows):
                of_angle[row] += of_sine[row] * with_cosine[row] - of_cosine[row] * with_sine[row]
            for row in range(n_rows):
                of_entry[row] = (
                    of_one[row] + of_cosine[row] * cosine[row] + of_sine[row] * sine[row]
                )
        for row in range(n_rows):
            of_x[row, feature_index[step]] += of_angle[row] * cosine[row] ** 2
