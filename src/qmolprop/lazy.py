"""Quick starts: torch and scikit-learn take seconds to load, so names are imported on use."""

import atexit
import gc
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(
    package: str, modules: dict[str, str], packages: tuple[str, ...] = ()
) -> Callable[[str], Any]:
    """Return a module-level `__getattr__` that finds each name in its submodule."""

    def find(name: str) -> Any:
        if name in packages:
            return import_module(f"{package}.{name}")
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find


def relax_collector() -> None:
    """Speed up a process of our own: the collector would scan torch's objects many times."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
