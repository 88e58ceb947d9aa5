"""The one reader of users' tables. Every cell comes back as the text that the file holds."""

import csv
import gzip
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.tables import columns, formats
from qmolprop.tables.formats import Rows
from qmolprop.tables.layout import find_layout, is_molecule, list_entry

_HEAD_LINES = 50


def read_table(path: str | Path, smiles_column: str | None = None) -> pd.DataFrame:
    """Return the whole table; see `read_chunks`."""
    return next(read_chunks(path, smiles_column, sys.maxsize))


def read_chunks(path: str | Path, smiles_column: str | None, n_rows: int) -> Iterator[pd.DataFrame]:
    """Yield a table in pieces: UTF-8 text, an SD file, a spreadsheet or Parquet, by its ending.

    Text may be gzipped, or `-` for standard input. Its header is the line that names the column of
    molecules, and it shows the separator. What stands above it, and empty rows, are skipped. A file
    without one has its molecule first on each line. The index is the line or record number.
    """
    try:
        rows = _file_rows(Path(path), smiles_column)
        _, header = next(rows)
        chunk = dict(islice(rows, n_rows))
        if not chunk:
            raise InputError("it has no rows below its header.")
        while chunk:
            yield pd.DataFrame(list(chunk.values()), list(chunk), header)
            chunk = dict(islice(rows, n_rows))
    except UnicodeDecodeError:
        raise InputError(
            f"Cannot read {path}: it is not UTF-8 text. Save it as CSV UTF-8."
        ) from None
    except (InputError, OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def _file_rows(path: Path, smiles_column: str | None) -> Rows:
    name = path.name.lower()
    opener: Callable = gzip.open if name.endswith(".gz") else open
    source = sys.stdin.fileno() if str(path) == "-" else path
    open_text = partial(opener, source, "rt", encoding="utf-8-sig", newline="")
    if name.removesuffix(".gz").endswith(formats.SD_FILES):
        yield from formats.sd_rows(open_text)
    elif name.endswith(formats.SPREADSHEETS):
        yield from _text_rows(_only_sheet(formats.sheets(path), smiles_column), smiles_column)
    elif name.endswith(formats.PARQUET_FILES):
        yield from formats.parquet_rows(path)
    else:
        with open_text() as lines:
            yield from _text_rows(lines, smiles_column)


def _only_sheet(sheets: dict[str, list[str]], smiles_column: str | None) -> list[str]:
    """Return the sheet with the molecules. If none has any, the first one gets the message."""
    tables = []
    for name, lines in sheets.items():
        with suppress(InputError):
            (_, header), *rows = _text_rows(lines[:_HEAD_LINES], smiles_column)
            table = pd.DataFrame([cells for _, cells in rows], columns=header)
            cells = table[columns.smiles_column(table, smiles_column)]
            tables += [name] * any(map(is_molecule, cells))
    if len(tables) > 1:
        raise InputError(
            f"the sheets {', '.join(map(repr, tables))} all hold molecules. "
            "Hide the others, or save the one that you mean as a file of its own."
        )
    return sheets[tables[0]] if tables else next(iter(sheets.values()), [])


def _text_rows(lines: Iterable[str], smiles_column: str | None) -> Rows:
    """Yield the header and then each row, with its line number."""
    lines = iter(lines)
    head = list(islice(lines, _HEAD_LINES))
    start, separator, header = find_layout(head, smiles_column)
    yield start, header
    body = chain(head[start:], lines)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    rows = (list_entry(line, len(header)) for line in body) if separator == " " else reader
    line = start
    try:
        for cells in rows:
            line = max(line + 1, start + reader.line_num)
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"line {line} has more cells than the {len(header)} columns. "
                    f"Put quotes around any cell that holds a {separator!r}."
                )
            if "".join(cells).strip():
                yield line, (cells + [""] * len(header))[: len(header)]
    except csv.Error as error:
        raise InputError(f"a quotation mark is out of place from line {line + 1} on.") from error
