"""A chain's product and its gradient as compiled loops. Rows come last, to lie in one run."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

_compiled: Any = njit(cache=True, nogil=True, error_model="numpy")
_STEEP = 1e18  # arctan is level here, and the square still fits in single precision


@_compiled
def product(
    tables: NDArray, weight_waves: NDArray, feature_index: NDArray, x: NDArray
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Return the values, and each step's matrix, feature waves and input for `gradients`."""
    n_steps, n_rows, size = len(tables), len(x), round((tables.shape[2] / 3) ** 0.5)
    matrices = np.empty((n_steps, size, 3 * size), x.dtype)
    waves = np.ones((n_steps, 3, n_rows), x.dtype)
    inputs = np.empty((n_steps, 3 * size, n_rows), x.dtype)
    state = np.zeros((size, n_rows), x.dtype)
    state[1] = 1
    for step in range(n_steps):
        np.dot(weight_waves[step], tables[step], matrices[step].reshape(-1))
        for row in range(n_rows):
            tangent = np.minimum(np.maximum(x[row, feature_index[step]], -_STEEP), _STEEP)
            cosine = 1 / np.sqrt(1 + tangent * tangent)
            waves[step, 1, row], waves[step, 2, row] = cosine, tangent * cosine
        for wave in range(3):
            for entry in range(size):
                for row in range(n_rows):
                    inputs[step, wave * size + entry, row] = (
                        waves[step, wave, row] * state[entry, row]
                    )
        np.dot(matrices[step], inputs[step], state)
    return state[0], matrices, waves, inputs


@_compiled
def gradients(
    tables: NDArray,
    feature_index: NDArray,
    matrices: NDArray,
    waves: NDArray,
    inputs: NDArray,
    of_values: NDArray,
    of_x: NDArray,
) -> NDArray:
    """Add the gradient of the inputs to `of_x`, and return that of the weight waves."""
    n_rows, size = len(of_values), matrices.shape[1]
    of_weight_waves = np.empty(tables.shape[:2], tables.dtype)
    of_state = np.zeros((size, n_rows), tables.dtype)
    for row in range(n_rows):
        of_state[0, row] = of_values[row]
    for step in range(len(tables) - 1, -1, -1):
        own, cosine, sine = inputs[step], waves[step, 1], waves[step, 2]
        np.dot(tables[step], np.dot(of_state, own.T).reshape(-1), of_weight_waves[step])
        of_input, of_angle = np.dot(matrices[step].T, of_state), np.zeros(n_rows, tables.dtype)
        for entry in range(size):
            with_cosine, with_sine = size + entry, 2 * size + entry
            for row in range(n_rows):
                of_cosine, of_sine = of_input[with_cosine, row], of_input[with_sine, row]
                of_angle[row] += of_sine * own[with_cosine, row] - of_cosine * own[with_sine, row]
                of_state[entry, row] = (
                    of_input[entry, row] + of_cosine * cosine[row] + of_sine * sine[row]
                )
        for row in range(n_rows):
            of_x[row, feature_index[step]] += of_angle[row] * cosine[row] ** 2
    return of_weight_waves
