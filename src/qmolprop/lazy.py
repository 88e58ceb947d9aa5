"""Quick starts and ends: torch and scikit-learn take seconds to load, and long to unload."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any


def import_name(place: str) -> Any:
    """Return the object at a place in this package, such as `datasets.bonds.load_bonds`."""
    module, _, name = place.rpartition(".")
    return getattr(import_module(f"qmolprop.{module}"), name)


def lazy_names(
    package: str, places: Mapping[str, str], subpackages: tuple[str, ...] = ()
) -> Callable[[str], Any]:
    """Return a module-level `__getattr__` that imports each name from its place when asked."""

    def find(name: str) -> Any:
        if name in subpackages:
            return import_module(f"{package}.{name}")
        if name not in places:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return import_name(places[name])

    return find


def streamline_process(exit_status: Callable[[], int]) -> None:
    """Speed up a process of our own. Call it first: exit handlers from before it do not run.

    The collector would scan torch's objects many times, and the interpreter would free them one
    by one at the end.
    """

    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(exit_status())

    gc.set_threshold(700_000)  # more objects than all our imports make
    atexit.register(leave)
