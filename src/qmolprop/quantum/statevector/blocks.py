"""The innermost loops: a pass's moves on one block of amplitudes, forwards and backwards."""

from typing import Any

from numpy.typing import NDArray

from qmolprop.quantum.statevector.vectors import (
    compiled,
    count_bits,
    inlined,
    load,
    nonzero,
    store,
    swap,
    zeros,
)

SPARE_VECTORS = 16  # at the end of `matrices`


@compiled
def apply_moves(block: NDArray, size: int, moves: NDArray, base: int, matrices: NDArray) -> None:
    """Run the moves on the block that starts at amplitude `base`."""
    for number in range(len(moves)):
        move = moves[number]
        if base & move.outer_mask != move.outer_value:
            continue
        if move.second_target:
            _apply_two(block, size, move, matrices)
            continue
        at = 8 * move.step
        low, high = move.inner_value, move.inner_value + move.target
        free = size - 1 - move.target - move.inner_mask
        a, b, c, d = _matrix(matrices, move.step)
        j = 0
        if move.is_real:
            for _ in range(1 << count_bits(free)):
                u, v = load(block, j + low), load(block, j + high)
                store(block, j + low, a * u + b * v)
                store(block, j + high, c * u + d * v)
                j = (j - free) & free  # the next number with no other bits
            continue
        ai, bi = load(matrices, at + 4), load(matrices, at + 5)
        ci, di = load(matrices, at + 6), load(matrices, at + 7)
        for _ in range(1 << count_bits(free)):
            u, v = load(block, j + low), load(block, j + high)
            us, vs = swap(u), swap(v)
            store(block, j + low, a * u + b * v + ai * us + bi * vs)
            store(block, j + high, c * u + d * v + ci * us + di * vs)
            j = (j - free) & free


@compiled
def undo_moves(
    block: NDArray, size: int, moves: NDArray, base: int, matrices: NDArray, overlaps: NDArray
) -> None:
    """In `block` each amplitude (u, v) is followed by its cotangent (p, q).

    A gradient needs only the anti-Hermitian part of the sum of (p, q) (u, v)^H, which four vectors
    of `overlaps` give: the real and imaginary sums off the diagonal, and the two on it.
    """
    for number in range(len(moves) - 1, -1, -1):
        move = moves[number]
        if base & move.outer_mask != move.outer_value:
            continue
        if move.second_target:
            _undo_two(block, size, move, matrices, overlaps)
            continue
        at = 8 * move.step
        low, high = 2 * move.inner_value, 2 * (move.inner_value + move.target)
        free = 2 * (size - 1 - move.target - move.inner_mask)
        a, b, c, d = _matrix(matrices, move.step)
        upper, lower, j = zeros(block), zeros(block), 0
        if move.is_real:
            for _ in range(1 << count_bits(free)):
                u, v = load(block, j + low), load(block, j + high)
                p, q = load(block, j + low + 1), load(block, j + high + 1)
                upper, lower = upper + p * v, lower + q * u
                store(block, j + low, a * u + c * v)
                store(block, j + low + 1, a * p + c * q)
                store(block, j + high, b * u + d * v)
                store(block, j + high + 1, b * p + d * q)
                j = (j - free) & free
        else:
            ai, bi = load(matrices, at + 4), load(matrices, at + 5)
            ci, di = load(matrices, at + 6), load(matrices, at + 7)
            across, first, second = zeros(block), zeros(block), zeros(block)
            for _ in range(1 << count_bits(free)):
                u, v = load(block, j + low), load(block, j + high)
                p, q = load(block, j + low + 1), load(block, j + high + 1)
                us, vs = swap(u), swap(v)
                upper, lower = upper + p * v, lower + q * u
                across, first, second = across + p * vs + q * us, first + p * us, second + q * vs
                store(block, j + low, a * u + c * v - ai * us - ci * vs)
                store(block, j + high, b * u + d * v - bi * us - di * vs)
                store(block, j + low + 1, swap(ai * p + ci * q) + a * p + c * q)
                store(block, j + high + 1, swap(bi * p + di * q) + b * p + d * q)
                j = (j - free) & free
            _add(overlaps, 4 * move.step + 1, across)
            _add(overlaps, 4 * move.step + 2, first)
            _add(overlaps, 4 * move.step + 3, second)
        _add(overlaps, 4 * move.step, upper - lower)


@inlined
def _apply_two(block: NDArray, size: int, move: Any, matrices: NDArray) -> None:
    early, late, j = move.target, move.second_target, 0
    free, start = size - 1 - early - late - move.inner_mask, move.inner_value
    shears, scaled, _scales = _share_scales(
        (_matrix(matrices, move.step), _matrix(matrices, move.step_1)),
        (_matrix(matrices, move.second_step), _matrix(matrices, move.second_step_1)),
    )
    for _ in range(1 << count_bits(free)):
        at = j + start
        middle = _shear(shears, _load_four(block, at, early, late))
        _store_four(block, at, early, late, _turn(scaled, middle))
        j = (j - free) & free


@inlined
def _undo_two(block: NDArray, size: int, move: Any, matrices: NDArray, overlaps: NDArray) -> None:
    """The gates are undone by their transposes, and the second is now the early one."""
    early, late, j = 2 * move.second_target, 2 * move.target, 0
    free, start = 2 * (size - 1 - move.inner_mask) - early - late, 2 * move.inner_value
    shears, scaled, scales = _share_scales(
        (_transpose(matrices, move.second_step), _transpose(matrices, move.second_step_1)),
        (_transpose(matrices, move.step), _transpose(matrices, move.step_1)),
    )
    # Read from memory, these leave the registers to the sums. AVX2 has too few for both.
    spare = 8 * len(matrices) - SPARE_VECTORS
    for place, vectors in enumerate((shears, scaled[0], scaled[1])):
        _store_four(matrices, spare + 4 * place, 1, 2, vectors)
    early_0 = early_1 = late_0 = late_1 = zeros(block)
    for _ in range(1 << count_bits(free)):
        at = j + start
        u, p = _load_four(block, at, early, late), _load_four(block, at + 1, early, late)
        early_0, early_1 = early_0 + p[0] * u[1] - p[1] * u[0], early_1 + p[2] * u[3] - p[3] * u[2]
        shears = _load_four(matrices, spare, 1, 2)
        u, p = _shear(shears, u), _shear(shears, p)
        late_0, late_1 = late_0 + p[0] * u[2] - p[2] * u[0], late_1 + p[1] * u[3] - p[3] * u[1]
        for side in range(2):
            scaled = _load_four(matrices, spare + 4, 1, 2), _load_four(matrices, spare + 8, 1, 2)
            _store_four(block, at + side, early, late, _turn(scaled, p if side else u))
        j = (j - free) & free
    _add(overlaps, 4 * move.second_step, early_0)
    _add(overlaps, 4 * move.second_step_1, early_1)
    _add(overlaps, 4 * move.step, late_0 * scales[0])
    _add(overlaps, 4 * move.step_1, late_1 * scales[1])


@inlined
def _share_scales(early: tuple, late: tuple) -> tuple:
    """Move the early gate's diagonals into the late gate, which halves the early one's products.

    Each gate is two matrices: for the other's target being 0, and 1. Return the early gate's other
    entries, the new late gate, and what the late gate's overlaps then lack.
    """
    (a, b, c, d), (e, f, g, h) = early
    a, d, e, h = nonzero(a), nonzero(d), nonzero(e), nonzero(h)
    low, high = late
    scaled = (
        (low[0] * a, low[1] * e, low[2] * a, low[3] * e),
        (high[0] * d, high[1] * h, high[2] * d, high[3] * h),
    )
    return (b / a, c / d, f / e, g / h), scaled, (a * e, d * h)


@inlined
def _shear(shears: tuple, u: tuple) -> tuple:
    """Apply the early gate, whose diagonals are 1."""
    b, c, f, g = shears
    return u[0] + b * u[1], u[1] + c * u[0], u[2] + f * u[3], u[3] + g * u[2]


@inlined
def _turn(matrices: tuple, u: tuple) -> tuple:
    """Apply the late gate."""
    (a, b, c, d), (e, f, g, h) = matrices
    return a * u[0] + b * u[2], e * u[1] + f * u[3], c * u[0] + d * u[2], g * u[1] + h * u[3]


@inlined
def _load_four(block: NDArray, at: int, early: int, late: int) -> tuple:
    """Return the vectors with neither target's bit, the early one's, the late one's, and both."""
    far = at + late
    return load(block, at), load(block, at + early), load(block, far), load(block, far + early)


@inlined
def _store_four(block: NDArray, at: int, early: int, late: int, u: tuple) -> None:
    store(block, at, u[0])
    store(block, at + early, u[1])
    store(block, at + late, u[2])
    store(block, at + late + early, u[3])


@inlined
def _matrix(matrices: NDArray, step: int) -> tuple:
    """Return the real parts of a step's matrix, by rows."""
    return _load_four(matrices, 8 * step, 1, 2)


@inlined
def _transpose(matrices: NDArray, step: int) -> tuple:
    return _load_four(matrices, 8 * step, 2, 1)


@inlined
def _add(array: NDArray, at: int, vector: Any) -> None:
    store(array, at, load(array, at) + vector)
