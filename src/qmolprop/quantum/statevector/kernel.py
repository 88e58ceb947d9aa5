"""The compiled loops. States are `(tiles, 2^n, lanes)`, and one vector holds a tile's rows.

In a complex state a row takes two neighbouring lanes; `width` is that number. The gradient is the
adjoint method: each step is undone on the state and on its cotangent, so no state is stored.
Each function works on the items `start` to `stop`, where an item is one block of one tile.

Numba renews its cache only when this file changes. Touch it after editing what it imports.
"""

from typing import Any

from numba import njit
from numpy.typing import NDArray

from qmolprop.quantum.statevector.blocks import apply_moves, undo_moves
from qmolprop.quantum.statevector.matrices import add_gradients, fill_matrices
from qmolprop.quantum.statevector.vectors import (
    cached,
    count_bits,
    load,
    store,
    swap,
    zeros,
)


@cached
def forward(
    start: int,
    stop: int,
    source: NDArray,
    states: NDArray,
    steps: NDArray,
    moves: NDArray,
    offsets: NDArray,
    bases: NDArray,
    parts: NDArray,
    columns: NDArray,
    shared: NDArray,
    per_row: NDArray,
    width: int,
    block: NDArray,
    matrices: NDArray,
) -> None:
    """Run one pass from `source` into `states`. An empty source is |0...0>."""
    fill_matrices(matrices, steps, False, parts, columns, (shared[0], per_row[0]))
    for item in range(start, stop):
        tile, base = item // len(bases), bases[item % len(bases)]
        if item == start or base == 0:
            fill_matrices(matrices, steps, True, parts, columns, (shared[0], per_row[tile]))
        origin = tile * states.shape[1] + base
        for j in range(len(offsets)):
            store(block, j, load(source, origin + offsets[j]) if len(source) else zeros(block))
        for lane in range(0, block.shape[1] if base == 0 and not len(source) else 0, width):
            block[0, lane] = 1
        apply_moves(block, len(offsets), moves, base, matrices)
        for j in range(len(offsets)):
            store(states, origin + offsets[j], load(block, j))


@cached
def backward(
    start: int,
    stop: int,
    cotangents: NDArray,
    states: NDArray,
    steps: NDArray,
    moves: NDArray,
    offsets: NDArray,
    bases: NDArray,
    parts: NDArray,
    columns: NDArray,
    shared: NDArray,
    per_row: NDArray,
    is_last: bool,
    block: NDArray,
    matrices: NDArray,
    overlaps: NDArray,
    of_shared: NDArray,
    of_rows: NDArray,
) -> None:
    """Undo one pass, and add to the gradients of the angles. `of_rows` may have no angles.

    Nothing reads what the last pass to be undone leaves, so it is not written back.
    """
    fill_matrices(matrices, steps, False, parts, columns, (shared[0], per_row[0]))
    for item in range(start, stop):
        tile, base = item // len(bases), bases[item % len(bases)]
        if item == start or base == 0:
            fill_matrices(matrices, steps, True, parts, columns, (shared[0], per_row[tile]))
        origin = tile * states.shape[1] + base
        for j in range(len(offsets)):
            store(block, 2 * j, load(states, origin + offsets[j]))
            store(block, 2 * j + 1, load(cotangents, origin + offsets[j]))
        undo_moves(block, len(offsets), moves, base, matrices, overlaps)
        for j in range(0 if is_last else len(offsets)):
            store(states, origin + offsets[j], load(block, 2 * j))
            store(cotangents, origin + offsets[j], load(block, 2 * j + 1))
        if item == stop - 1 or base == bases[-1]:
            gradients = of_shared, of_rows[tile]
            add_gradients(
                gradients, overlaps, steps, True, parts, columns, (shared[0], per_row[tile])
            )
    add_gradients(
        (of_shared, of_rows[0]), overlaps, steps, False, parts, columns, (shared[0], per_row[0])
    )


@cached
def measure(
    start: int, stop: int, states: NDArray, size: int, paulis: NDArray, signs: NDArray, out: NDArray
) -> None:
    """Add each lane's share of <psi|P|psi> to `(tiles, labels, lanes)`. A block is `size` long."""
    for item in range(start, stop):
        tile = item * size // states.shape[1]
        for label in range(len(paulis)):
            pauli = paulis[label, 0], paulis[label, 1], paulis[label, 2]
            even, odd = zeros(states), zeros(states)  # two sums hide the wait for each addition
            for b in range(item * size, (item + 1) * size, 2):
                even = even + load(states, b) * _pauli_times(states, b, pauli, signs)
                odd = odd + load(states, b + 1) * _pauli_times(states, b + 1, pauli, signs)
            place = tile * len(paulis) + label
            store(out, place, load(out, place) + (even + odd))


@cached
def seed_cotangents(
    start: int,
    stop: int,
    states: NDArray,
    size: int,
    paulis: NDArray,
    signs: NDArray,
    slopes: NDArray,
    out: NDArray,
) -> None:
    """Set `out` to the sum over labels of `slopes` times P|psi>."""
    for item in range(start, stop):
        tile = item * size // states.shape[1]
        for label in range(len(paulis)):
            pauli = paulis[label, 0], paulis[label, 1], paulis[label, 2]
            slope = load(slopes, tile * len(paulis) + label)
            for b in range(item * size, (item + 1) * size):
                term = slope * _pauli_times(states, b, pauli, signs)
                store(out, b, load(out, b) + term if label else term)


@njit(inline="always")
def _pauli_times(states: NDArray, b: int, pauli: tuple[int, int, int], signs: NDArray) -> Any:
    """Return amplitude b of P|psi>. `signs` multiply by 1, by -1, and after a swap by i, -i."""
    flips, sign_mask, y_count = pauli
    other = load(states, b ^ flips)
    is_negative = (count_bits((b ^ flips) & sign_mask) + (y_count >> 1)) & 1
    if y_count & 1:
        return swap(other) * load(signs, 2 + is_negative)
    return other * load(signs, is_negative)
