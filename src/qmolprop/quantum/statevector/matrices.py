"""From a tile's angles to its steps' matrices, and back from their overlaps to gradients.

Each lane has a 2 by 2 matrix of its own. `waves` holds the `(angles, 2, lanes)` cosines and sines
of the shared angles and of the rows', and `gradients` their `(angles, lanes)` slopes.
"""

from typing import Any

from numpy.typing import NDArray

from qmolprop.quantum.statevector.vectors import (
    compiled,
    inlined,
    load,
    negate_even,
    spread,
    store,
    zeros,
)

Tables = tuple[NDArray, NDArray]  # of the shared angles, and of a tile's rows
Complex = tuple[Any, Any]  # a vector of real parts, and one of imaginary parts
Matrix = tuple[Complex, Complex, Complex, Complex]  # by rows


@compiled
def fill_matrices(
    matrices: NDArray,
    steps: NDArray,
    per_row: bool,
    parts: NDArray,
    columns: NDArray,
    waves: Tables,
) -> None:
    """Write each step's four real parts, then the four that multiply swapped amplitudes."""
    for number in range(len(steps)):
        step = steps[number]
        if step.is_per_row != per_row:
            continue
        matrix = _factor(parts, columns, step.first_factor, waves)
        for factor in range(step.first_factor + 1, step.end_factor):
            matrix = _product(_factor(parts, columns, factor, waves), matrix)
        for entry in range(4):
            real, imaginary = matrix[entry]
            store(matrices, 8 * number + entry, real)
            store(matrices, 8 * number + 4 + entry, negate_even(imaginary))


@compiled
def add_gradients(
    gradients: Tables,
    overlaps: NDArray,
    steps: NDArray,
    per_row: bool,
    parts: NDArray,
    columns: NDArray,
    waves: Tables,
) -> None:
    """Carry each step's overlaps back through its factors to their angles, and clear them.

    If the rows' gradients are an empty array, they are not wanted.
    """
    zero = zeros(overlaps)
    for number in range(len(steps)):
        step, at = steps[number], 4 * number
        is_wanted = step.has_shared_angle or (per_row and gradients[1].size > 0)
        if step.is_per_row != per_row or not is_wanted:
            continue
        overlap = (
            (zero, negate_even(load(overlaps, at + 2))),
            (load(overlaps, at), negate_even(load(overlaps, at + 1))),
            (zero, zero),
            (zero, negate_even(load(overlaps, at + 3))),
        )
        for factor in range(step.end_factor - 1, step.first_factor - 1, -1):
            column, table = columns[factor, 0], gradients[columns[factor, 1]]
            if column >= 0 and table.size:
                slope = load(table, column)
                for entry in range(4):
                    real, imaginary = overlap[entry]
                    slope = slope + real * spread(parts[factor, 2, entry, 0])
                    slope = slope + imaginary * spread(parts[factor, 2, entry, 1])
                store(table, column, slope)
            if factor > step.first_factor:
                a, b, c, d = matrix = _factor(parts, columns, factor, waves)
                adjoint = (
                    (a[0], zero - a[1]),
                    (c[0], zero - c[1]),
                    (b[0], zero - b[1]),
                    (d[0], zero - d[1]),
                )
                overlap = _product(adjoint, _product(overlap, matrix))
        for place in range(at, at + 4):
            store(overlaps, place, zero)


@inlined
def _factor(parts: NDArray, columns: NDArray, factor: int, waves: Tables) -> Matrix:
    column, table = columns[factor, 0], waves[columns[factor, 1]]
    cos = sin = zeros(table)
    if column >= 0:
        cos, sin = load(table, 2 * column), load(table, 2 * column + 1)
    return (
        (_part(parts, factor, 0, 0, cos, sin), _part(parts, factor, 0, 1, cos, sin)),
        (_part(parts, factor, 1, 0, cos, sin), _part(parts, factor, 1, 1, cos, sin)),
        (_part(parts, factor, 2, 0, cos, sin), _part(parts, factor, 2, 1, cos, sin)),
        (_part(parts, factor, 3, 0, cos, sin), _part(parts, factor, 3, 1, cos, sin)),
    )


@inlined
def _part(parts: NDArray, factor: int, entry: int, side: int, cos: Any, sin: Any) -> Any:
    total = spread(parts[factor, 0, entry, side]) + cos * spread(parts[factor, 1, entry, side])
    return total + sin * spread(parts[factor, 2, entry, side])


@inlined
def _product(left: Matrix, right: Matrix) -> Matrix:
    (a, b, c, d), (e, f, g, h) = left, right
    return _dot(a, e, b, g), _dot(a, f, b, h), _dot(c, e, d, g), _dot(c, f, d, h)


@inlined
def _dot(a: Complex, b: Complex, c: Complex, d: Complex) -> Complex:
    """Return a b + c d."""
    real = a[0] * b[0] - a[1] * b[1] + c[0] * d[0] - c[1] * d[1]
    return real, a[0] * b[1] + a[1] * b[0] + c[0] * d[1] + c[1] * d[0]
