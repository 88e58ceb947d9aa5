"""Settings are checked against the annotations of an estimator's constructor, in `fit`."""

import inspect
import math
import types
from collections.abc import Iterable
from functools import cache
from numbers import Integral, Real
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

from qmolprop.errors import InputError


class Within(NamedTuple):
    """The numbers from `lowest` to `highest`, and how a message words that."""

    lowest: float
    highest: float
    words: str


_TINY, _HUGE = math.ulp(0), 2**31

Count = Annotated[int, Within(1, _HUGE, "a whole number from 1")]
CountOrZero = Annotated[int, Within(0, _HUGE, "a whole number from 0")]
Several = Annotated[int, Within(2, _HUGE, "a whole number from 2")]
Positive = Annotated[float, Within(_TINY, 1e300, "a number above 0")]
NonNegative = Annotated[float, Within(0, 1e300, "a number from 0")]
Share = Annotated[float, Within(_TINY, 1, "a number above 0, up to 1")]
DropoutRate = Annotated[float, Within(0, 0.99, "a number from 0 to 0.99")]
Seed = Annotated[int, Within(0, 2**32 - 1, "a whole number from 0")] | np.random.RandomState | None
Widths = tuple[Count, ...]
CouplingMap = tuple[tuple[CountOrZero, ...], ...]
Entanglement = Literal["linear", "reverse_linear", "ring", "full", "none"] | CouplingMap
FeatureMapName = Literal["angle", "zz", "iqp"]
PauliSums = str | dict | tuple[str | dict, ...]  # one observable, or several
Origin = Literal["default", "paper"]  # whose choices a model follows


def check_settings(estimator: Any) -> None:
    """Raise `InputError` for a setting that its annotation does not allow."""
    cls: type = type(estimator)
    for name, hint in _hints(cls).items():
        value = getattr(estimator, name)
        if not _allows(hint, value):
            default = _defaults(cls).get(name, inspect.Parameter.empty)
            usual = "" if default is inspect.Parameter.empty else f"; its default is {default!r}"
            if type(value).__module__.startswith(("qiskit", "pennylane")):
                usual += ". Import a circuit with from_qiskit or from_pennylane, and write an "
                usual += "observable as a mapping of Pauli strings to coefficients"
            raise InputError(f"{name} cannot be {value!r}. It must be {_describe(hint)}{usual}.")


def changed_settings(estimator: Any, names: Iterable[str]) -> list[str]:
    """Return those of these settings that the estimator has, and that are not at their defaults."""
    cls: type = type(estimator)
    defaults = _defaults(cls)
    return [
        name
        for name in names
        if name in defaults and not np.array_equal(getattr(estimator, name), defaults[name])
    ]


@cache
def _hints(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls.__init__, include_extras=True)  # type: ignore[misc]
    return {name: hint for name, hint in hints.items() if name != "return"}


@cache
def _defaults(cls: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(cls).parameters.items()}


def _allows(hint: Any, value: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        kind, limits = arguments
        return _allows(kind, value) and limits.lowest <= value <= limits.highest
    if origin in (Union, types.UnionType):
        return any(_allows(option, value) for option in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin is tuple:
        return isinstance(value, tuple | list) and all(_allows(arguments[0], v) for v in value)
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return hint is Any or isinstance(value, (bool, np.bool_) if hint is bool else origin or hint)


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return arguments[1].words
    if origin in (Union, types.UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Literal:
        return f"one of {', '.join(arguments)}"
    if origin is tuple:
        return f"a list, each {_describe(arguments[0])}"
    plain = {types.NoneType: "None", bool: "True or False", str: "text"}
    return plain.get(hint) or f"a {(origin or hint).__name__}"
