"""Compressed files, told by their endings."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from qmolprop.errors import InputError

CODECS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def format_ending(path: PurePath) -> str:
    """Return the ending that tells the format: `.csv` for `A.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in CODECS else path).suffix.lower()


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """Open a file, or the only file in a zip archive; yield its content and its format's ending."""
    if path.suffix.lower() != ".zip":
        opener = CODECS[path.suffix.lower()].open if path.suffix.lower() in CODECS else open
        with opener(path, "rb") as file:
            yield file, format_ending(path)
        return
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
        ]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise InputError("a zip archive must hold one file, with no password. Unpack it.")
        with archive.open(members[0]) as file:
            yield file, format_ending(PurePath(members[0].filename))
