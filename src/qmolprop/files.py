"""Writing a file so that an interruption never leaves half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, *, keep_partial: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes.

    If it does not, `keep_partial` leaves what was written as `partial-NAME` beside `path`.
    """
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        if keep_partial and scratch.exists() and scratch.stat().st_size:
            scratch.replace(path.with_name(f"partial-{path.name}"))
        scratch.unlink(missing_ok=True)
