"""A vector of floats for Numba, so that the kernel's speed does not rest on its guesses.

LLVM maps one to a register of AVX-512 or AVX2, or to several of any other processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import config, njit, types
from numba.extending import intrinsic, models, overload, register_model

# Numba keys its cache on these same features, so no code for another size is ever loaded.
_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = get_host_cpu_features().flatten()
BYTES = 64 if "+avx512f" in _FEATURES else 32
# The loops allocate nothing, so they can do without Numba's counting of references to arrays.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
cached: Any = njit(cache=True, nogil=True, **_OPTIONS)  # with all that it calls
compiled: Any = njit(**_OPTIONS)
inlined: Any = njit(forceinline=True, **_OPTIONS)  # its vectors stay in registers


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    vectors = builder.bitcast(data, context.get_value_type(Vector(array.dtype)).as_pointer())
    return builder.gep(vectors, [values[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return vector number `index` of a contiguous array. Bounds are not checked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values), align=4)

    return Vector(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write vector number `index` of a contiguous array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values), align=4)

    return types.none(array, types.intp, Vector(array.dtype)), generate


@intrinsic
def zeros(_: Any, array: Any) -> Any:
    """Return the zero vector of an array's type."""
    vector = Vector(array.dtype)
    return vector(array), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic
def swap(_: Any, vector: Any) -> Any:
    """Exchange neighbouring lanes: the real and imaginary parts of each complex number."""
    order = ir.VectorType(ir.IntType(32), vector.count)([lane ^ 1 for lane in range(vector.count)])
    return vector(vector), lambda _, builder, __, values: builder.shuffle_vector(
        values[0], values[0], order
    )


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Return the vector that has this number in every lane."""
    vector = Vector(number)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        empty, lane = context.get_value_type(vector)(ir.Undefined), ir.IntType(32)
        first = builder.insert_element(empty, values[0], lane(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(lane, vector.count)(None))

    return vector(number), generate


@intrinsic
def negate_even(_: Any, vector: Any) -> Any:
    """Change the sign of lanes 0, 2, 4 and so on. After `swap`, that multiplies by i."""
    signs = [-1.0, 1.0] * (vector.count // 2)
    return vector(vector), lambda _, builder, __, values: builder.fmul(
        values[0], values[0].type(signs)
    )


@intrinsic
def nonzero(_: Any, vector: Any) -> Any:
    """Replace lanes that are too small to count beside 1 by a number that can be divided by."""
    least = float(np.finfo(vector.dtype.name).eps) / 64

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (lanes,) = values
        floor = lanes.type([least] * vector.count)
        is_small = builder.fcmp_ordered("<", builder.fmul(lanes, lanes), builder.fmul(floor, floor))
        return builder.select(is_small, floor, lanes)

    return vector(vector), generate


@intrinsic
def count_bits(_: Any, number: Any) -> Any:
    """Return the number of ones."""
    return types.intp(types.intp), lambda _, builder, __, values: builder.ctpop(values[0])


def _define(function: Callable, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values, flags=("contract",))  # may fuse a*b+c

        return left(left, right), generate

    def implementation(left: Any, right: Any) -> Any:
        def run(left: Any, right: Any) -> Any:
            return apply(left, right)

        return run if isinstance(left, Vector) and left == right else None

    overload(function)(implementation)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
