"""A gate's angle: a number, or a formula of the features `x[i]` and the weights `w[i]`."""

import math
import operator
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from numbers import Integral, Real
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from qmolprop.errors import InputError

ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}
# NumPy, torch and Qiskit all know these by the same names.
FUNCTIONS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "abs", "sign")
SOURCES = ("x", "w")
# These become products, since OpenQASM's parser reads no powers.
_SMALL_POWERS: dict[object, int] = {power: power for power in (-4, -3, -2, -1, 2, 3, 4)}
_STRENGTH = {"+": 1, "-": 1, "*": 2, "/": 2, "**": 3}
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1, "**": 1}  # as the right operand
_steps: WeakValueDictionary[tuple, Angle] = WeakValueDictionary()
_steps_lock = threading.Lock()


class Angle:
    """One step of a formula. Write formulas with `x`, `w`, arithmetic and NumPy's functions.

    `operation` is one of `SOURCES`, with an index for its operand, or of `ARITHMETIC` or
    `FUNCTIONS`. `sources` says which of features and weights the whole formula reads.
    """

    __slots__ = ("__weakref__", "operands", "operation", "sources")
    operation: str
    operands: tuple
    sources: frozenset[str]

    def __new__(cls, operation: str, *operands: Any) -> Angle:
        """Equal formulas are one object, so comparing them never walks their depth."""
        with _steps_lock:
            if (step := _steps.get((operation, operands))) is None:
                step = _steps[operation, operands] = super().__new__(cls)
                step.operation, step.operands = operation, operands
                own = [operation] if operation in SOURCES else []
                step.sources = frozenset(own).union(*map(sources_of, operands))
        return step

    def __reduce__(self) -> tuple:  # flat, as pickle would recurse once for each term
        return _last_step, (steps_as_data([self])[0],)

    def __repr__(self) -> str:
        return formula_texts([self], lambda source, index: f"{source}[{index}]")[0]

    def __add__(self, other: Value) -> Angle:
        return _combine("+", self, other)

    def __radd__(self, other: float) -> Angle:
        return _combine("+", self, other)

    def __sub__(self, other: Value) -> Angle:
        return _combine("-", self, other)

    def __rsub__(self, other: float) -> Angle:
        return _combine("-", other, self)

    def __mul__(self, other: Value) -> Angle:
        return _combine("*", self, other)

    def __rmul__(self, other: float) -> Angle:
        return self if other == 1 else _combine("*", other, self)

    def __truediv__(self, other: Value) -> Angle:
        return _combine("/", self, other)

    def __rtruediv__(self, other: float) -> Angle:
        return _combine("/", other, self)

    def __pow__(self, other: Value) -> Angle:
        return _combine("**", self, other)

    def __rpow__(self, other: float) -> Angle:
        return _combine("**", other, self)

    def __neg__(self) -> Angle:
        return -1 * self

    def __abs__(self) -> Angle:
        return Angle("abs", self)

    def sqrt(self) -> Angle:
        return self**0.5

    def __getattr__(self, name: str) -> Callable[[], Angle]:
        """Give `angle.sin()` and the like, which is what `numpy.sin(angle)` calls."""
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return lambda: Angle(name, self)


type Value = Angle | float


class Symbols:
    """`x[2]` is the third feature, and `w[0]` the first weight."""

    __iter__ = None  # it has no end

    def __init__(self, source: str) -> None:
        self.source = source

    def __getitem__(self, index: int) -> Angle:
        if not isinstance(index, int | Integral) or index < 0:
            raise InputError(f"{self.source}[{index}]: the index must be a whole number from 0.")
        return Angle(self.source, int(index))


x, w = Symbols("x"), Symbols("w")


def sources_of(angle: Value | None) -> frozenset[str]:
    """Return those of `x` and `w` that an angle reads."""
    return angle.sources if isinstance(angle, Angle) else frozenset()


def formula_steps(angles: Iterable[Value | None]) -> Iterator[Angle]:
    """Yield each distinct step of these formulas once, after its operands."""
    done: set[Angle] = set()
    waiting = [angle for angle in angles if isinstance(angle, Angle)][::-1]
    while waiting:
        step = waiting[-1]
        operands = [part for part in step.operands if isinstance(part, Angle) and part not in done]
        if operands:
            waiting += operands[::-1]
        elif waiting.pop() not in done:
            done.add(step)
            yield step


def steps_as_data(angles: list[Value | None]) -> tuple[list[list], list]:
    """Return the formulas' steps and the angles as plain lists, in which `[n]` means step n."""
    numbers = {step: [number] for number, step in enumerate(formula_steps(angles))}

    def plain(value: Any) -> Any:
        return numbers[value] if isinstance(value, Angle) else value

    return [[s.operation, *map(plain, s.operands)] for s in numbers], list(map(plain, angles))


def steps_from_data(formulas: list[list]) -> list[Angle]:
    """Return the steps that `steps_as_data` described."""
    steps: list[Angle] = []
    for operation, *operands in formulas:
        if operation not in (*SOURCES, *ARITHMETIC, *FUNCTIONS):
            raise ValueError(f"a formula has the unknown operation {operation!r}")
        parts = (steps[part[0]] if isinstance(part, list) else part for part in operands)
        steps.append(Angle(operation, *parts))
    return steps


def _last_step(formulas: list[list]) -> Angle:
    return steps_from_data(formulas)[-1]


def evaluate(
    angles: Iterable[Value | None], features: Any, weights: Any, library: Any = np
) -> list:
    """Return the angles for features and weights that are numbers, tensors or any SDK's symbols.

    `library` has the `FUNCTIONS`, for values that do not have them as methods.
    """
    angles, inputs = list(angles), {"x": features, "w": weights}
    values: dict[Any, Any] = {}
    for step in formula_steps(angles):
        operands = [values[part] if isinstance(part, Angle) else part for part in step.operands]
        if step.operation in SOURCES:
            values[step] = inputs[step.operation][operands[0]]
        elif step.operation in ARITHMETIC:
            values[step] = ARITHMETIC[step.operation](*operands)
        else:
            method = getattr(operands[0], step.operation, None)
            values[step] = method() if method else getattr(library, step.operation)(*operands)
    return [values[angle] if isinstance(angle, Angle) else angle for angle in angles]


def formula_texts(
    angles: Iterable[Value | None],
    symbol: Callable[[str, int], str],
    number: Callable[[float], str] = repr,
    functions: Mapping[str, str] | None = None,
) -> list[str]:
    """Return the angles as text that Python and OpenQASM both read. None gives no text."""
    angles, texts = list(angles), dict[Angle, str]()

    def text(value: Any, least_strength: int = 0) -> str:
        if not isinstance(value, Angle):
            return f"({number(value)})" if value < 0 and least_strength else number(value)
        is_weaker = _STRENGTH.get(value.operation, math.inf) < least_strength
        return f"({texts[value]})" if is_weaker else texts[value]

    for step in formula_steps(angles):
        operation, (first, *rest) = step.operation, step.operands
        if operation in SOURCES:
            texts[step] = symbol(operation, first)
        elif operation in FUNCTIONS:
            texts[step] = f"{(functions or {}).get(operation, operation)}({text(first)})"
        else:
            strength = _STRENGTH[operation]
            left = text(first, strength + (operation == "**"))
            texts[step] = f"{left}{operation}{text(rest[0], strength + 1)}"
    return ["" if angle is None else text(angle) for angle in angles]


def as_value(value: object) -> Value:
    """Return a formula as it is and a finite real number as a float, or raise `InputError`."""
    if isinstance(value, Angle) or (type(value) is float and math.isfinite(value)):
        return value
    if getattr(value, "shape", None) == ():  # one number of an array or a tensor
        value = value.item()  # type: ignore[attr-defined]
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{value!r} is no angle: use a finite number, x[i] or w[i].")
    return float(value)


def _combine(operation: str, left: Any, right: Any) -> Any:
    if not isinstance(left, Angle | Real) or not isinstance(right, Angle | Real):
        return NotImplemented
    if right == _NEUTRAL[operation]:
        return left
    if operation == "**" and right in _SMALL_POWERS:
        product = reduce(operator.mul, [left] * abs(power := _SMALL_POWERS[right]))
        return product if power > 0 else 1 / product
    return Angle(operation, as_value(left), as_value(right))
