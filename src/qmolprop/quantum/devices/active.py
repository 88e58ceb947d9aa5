"""Which `Device`, if any, the running code has been told to use.

A device must not be lost on the way to a parallel job. So while one is active, joblib runs its
jobs in this process, and threads that a pool starts use it too. Any other worker process finds a
mark of it in the temporary folder, and refuses to run a circuit.
"""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import psutil

from qmolprop.errors import InputError
from qmolprop.parallel import in_this_process

_entered: dict[threading.Thread, list[Any]] = {}  # each thread's devices, the innermost last


def active_device() -> Any:
    """Return the `Device` whose `with` block this code runs in, or None."""
    if _entered:
        thread = threading.current_thread()
        starter = getattr(thread, "_parent", threading.main_thread())
        if devices := _entered.get(thread) or _entered.get(starter):
            return devices[-1]
    parent = multiprocessing.parent_process()
    if parent is not None and _mark(parent.pid).exists():
        raise InputError(
            "A quantum device is active, and cannot follow a job into another process. "
            "Enter it inside the job, or give the model its own `noise` and `shots`."
        )
    return None


@contextmanager
def using(device: Any) -> Iterator[None]:
    """Make `device` the active one. None is the exact simulator."""
    thread = threading.current_thread()
    _entered.setdefault(thread, []).append(device)
    with suppress(OSError):
        _mark(os.getpid()).mkdir()
    try:
        with in_this_process():
            yield
    finally:
        _entered[thread].pop()
        if not _entered[thread]:
            del _entered[thread]
        if not _entered:
            with suppress(OSError):
                _mark(os.getpid()).rmdir()


@cache
def _mark(pid: int) -> Path:
    """The start time tells a process from a dead one that had its number."""
    return Path(gettempdir(), f"qmolprop-device-{pid}-{psutil.Process(pid).create_time():.0f}")
