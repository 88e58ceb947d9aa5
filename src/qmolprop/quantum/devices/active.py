"""Which `Device`, if any, the running code has been told to use."""

from contextvars import ContextVar
from typing import Any

ACTIVE: ContextVar[Any] = ContextVar("device", default=None)


def active_device() -> Any:
    """Return the `Device` whose `with` block this code runs in, or None."""
    return ACTIVE.get()
