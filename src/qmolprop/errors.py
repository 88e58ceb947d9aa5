"""The exceptions that the CLI prints as one message, and the checks that raise them."""

from collections.abc import Collection
from importlib.util import find_spec


class InputError(ValueError):
    """Bad input. The message names the cause, and the CLI prints it without a traceback."""


class CalculationError(InputError):
    """A calculation that did not give a usable result. It concerns one species."""


class WorkerError(OSError):
    """A worker process died, most often for want of memory."""


class DeviceError(OSError):
    """A job on a quantum device failed."""


def check_choice(what: str, name: object, choices: Collection[str]) -> None:
    """Raise `InputError`, listing the choices, unless `name` is one of them."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"Unknown {what} {name!r}. Choose from: {', '.join(choices)}.")


def require_extra(extra: str, *modules: str) -> None:
    """Raise `InputError`, saying what to install, unless the optional modules are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This needs {', '.join(missing)}. Install the `{extra}` extra: "
            f'pip install ".[{extra}]" in the checkout, or "qmolprop[{extra}] @ git+URL".'
        )
