"""Writing results so that a failure leaves them whole or absent, and the input untouched."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qmolprop.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Raise `InputError`, before any work, if a file cannot be written or is one of the inputs."""
    sources = [path for path in inputs if path and path.is_file()]
    for output in filter(None, outputs):
        target = output.resolve() if ".." in output.parts or output.is_symlink() else output
        if target.is_dir():
            raise InputError(f"{output} is a folder, and a file of that name is to be written.")
        if sources and target.exists() and any(map(target.samefile, sources)):
            raise InputError(f"The output {output} would replace the input. Choose another name.")
        if not is_stream(output):
            folder = next(parent for parent in target.absolute().parents if parent.exists())
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                raise InputError(f"Cannot write {output}: {folder} is no folder that takes files.")


def is_stream(path: Path) -> bool:
    """Say whether this is a pipe or a device, which cannot be replaced or read twice."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    if is_stream(path):
        yield path
        return
    path = path.resolve()
    with replacing_all(path.parent) as scratch:
        yield scratch / path.name


@contextmanager
def replacing_all(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files all move into `folder` only if the block finishes."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".writing-", dir=folder) as name:
        scratch = Path(name)
        yield scratch
        written = sorted(Path(at, file) for at, _, files in os.walk(scratch) for file in files)
        destinations = [folder / path.relative_to(scratch) for path in written]
        check_outputs(destinations)
        for path, destination in zip(written, destinations, strict=True):
            if destination.parent != folder:
                destination.parent.mkdir(exist_ok=True)
            path.replace(destination)


@contextmanager
def replacing_or_keeping_part(path: Path) -> Iterator[Path]:
    """Yield `partial-NAME`, which becomes `path` if the block finishes, and else stays.

    It has that name from the start, because a killed process cannot rename anything.
    """
    if is_stream(path):
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, number = path.with_name(f"partial-{path.name}"), 1
    while partial.exists():
        number += 1
        partial = path.with_name(f"partial-{number}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.exists() and not partial.stat().st_size:
            partial.unlink()
