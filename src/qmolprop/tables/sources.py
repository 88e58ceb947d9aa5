"""Where a command's rows come from: a file, standard input, or Python values."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.files import is_stream
from qmolprop.tables.conditions import CONDITIONS
from qmolprop.tables.reading import read_chunks

type Molecules = str | Iterable[str] | pd.DataFrame


class TableSource:
    """A table that can be read in pieces, more than once. `path` is its file, if it has one."""

    path: Path | None = None

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        """Yield the rows in pieces; an empty table is one piece."""
        raise NotImplementedError

    @cached_property
    def header(self) -> pd.DataFrame:
        """The columns, with no rows."""
        return next(self.chunks(1))[:0]

    def whole(self, limit: int | None = None, what: str = "This") -> pd.DataFrame:
        """Return all rows, or raise `InputError` as soon as there are more than `limit`."""
        table = next(self.chunks(sys.maxsize if limit is None else limit + 1))
        if limit is not None and len(table) > limit:
            raise InputError(f"{what} takes up to {limit:,} rows.")
        return table


class TableInMemory(TableSource):
    """A DataFrame, or one or more molecules."""

    def __init__(self, molecules: Molecules) -> None:
        if not isinstance(molecules, pd.DataFrame):
            several = isinstance(molecules, Iterable) and not isinstance(molecules, str)
            molecules = pd.DataFrame({"smiles": list(molecules) if several else [molecules]})
        for name in set(molecules.index.names) - set(molecules.columns):
            if any(condition.is_meant_by(name) for condition in CONDITIONS.values()):
                raise InputError(f"{name} is in the index. Make it a column, with reset_index().")
        self.table = molecules

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        for start in range(0, max(len(self.table), 1), n_rows):
            yield self.table.iloc[start : start + n_rows]


class TableFile(TableSource):
    """A file in any of our formats, or `-` for standard input."""

    def __init__(
        self, path: str | Path, smiles_column: str | None = None, with_atom_numbers: bool = False
    ) -> None:
        self.path = self._readable = Path(path)
        self._smiles_column, self._with_atom_numbers = smiles_column, with_atom_numbers
        if str(path) == "-" or is_stream(self.path):
            self._scratch = TemporaryDirectory()  # a stream can be read only once
            self._readable = Path(self._scratch.name, self.path.name)
            stream = sys.stdin.buffer if str(path) == "-" else self.path.open("rb")
            with stream, self._readable.open("wb") as copy:
                shutil.copyfileobj(stream, copy)

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        return read_chunks(
            self._readable, self._smiles_column, n_rows, str(self.path), self._with_atom_numbers
        )


def as_source(molecules: Molecules | TableSource) -> TableSource:
    """Return a source as it is, and anything else as one."""
    return molecules if isinstance(molecules, TableSource) else TableInMemory(molecules)
