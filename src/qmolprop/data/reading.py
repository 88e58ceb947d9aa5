"""The one reader of users' tables. Every cell comes back as the text that the file holds."""

import csv
import gzip
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from qmolprop.chem.molecules import parse
from qmolprop.data.columns import plain_name, smiles_rank
from qmolprop.errors import InputError

_HEAD_LINES = 50
_SEPARATORS = ("\t", ",", ";", "|")


def read_table(path: str | Path, smiles_column: str | None = None) -> pd.DataFrame:
    """Return the whole table; see `read_chunks`."""
    return next(read_chunks(path, smiles_column, sys.maxsize))


def read_chunks(path: str | Path, smiles_column: str | None, n_rows: int) -> Iterator[pd.DataFrame]:
    """Yield a UTF-8 text table, which may be gzipped or `-` for standard input, in pieces.

    The header is the line that names the SMILES column, and it shows the separator. What stands
    above it, and empty rows, are skipped. A file without one has its SMILES first on each line.
    The index is the line number.
    """
    opener: Callable = gzip.open if str(path).lower().endswith(".gz") else open
    source = sys.stdin.fileno() if str(path) == "-" else path
    try:
        with opener(source, "rt", encoding="utf-8-sig", newline="") as lines:
            rows = _rows(lines, smiles_column)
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


def _rows(lines: Iterable[str], smiles_column: str | None) -> Iterator[tuple[int, list[str]]]:
    """Yield the header and then each row, with its line number."""
    head = list(islice(lines, _HEAD_LINES))
    start, separator, header = _layout(head, smiles_column)
    yield start, header
    body = chain(head[start:], lines)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    rows = (
        (line.strip().split(None, len(header) - 1) for line in body) if separator == " " else reader
    )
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


def _layout(head: list[str], smiles_column: str | None) -> tuple[int, str, list[str]]:
    """Return the number of lines before the data, the separator, and the columns' names."""

    def rank(cell: str) -> int:
        if smiles_column is None:
            return smiles_rank(cell)
        return 3 * (plain_name(cell) == plain_name(smiles_column))

    def holds_smiles(cells: list[str]) -> bool:
        return bool(cells) and _is_smiles(cells[0])

    splits = [
        (number, separator, _cells(line, separator))
        for number, line in enumerate(head)
        for separator in _SEPARATORS
    ]
    first_words = next((line.split() for line in head if line.strip()), None)
    if first_words is None:
        raise InputError("it is empty.")
    if [word.casefold() for word in first_words] in (["smiles", "name"], ["smiles", "id"]):
        splits += [
            (n, " ", first_words) for n, line in enumerate(head) if line.split() == first_words
        ]
    # A row's name may hold the word "SMILES" too, but no header starts with a molecule.
    headers = [
        (number, separator, cells)
        for number, separator, cells in splits
        if (best := max(map(rank, cells), default=0))
        and (best == 3 or not holds_smiles(re.split(r"[\s,;|]", head[number])))
    ]
    if headers:
        number, separator, cells = max(headers, key=lambda s: (max(map(rank, s[2])), len(s[2])))
        names = [cell.strip() or f"column_{place + 1}" for place, cell in enumerate(cells)]
        return number + 1, separator, names

    first = [s for s in splits if head[s[0]].split() == first_words]
    _, separator, cells = max(first, key=lambda s: (holds_smiles(s[2]), len(s[2])))
    if smiles_column is None and len(cells) > 1 and holds_smiles(cells):
        return 0, separator, ["smiles", *(f"column_{place + 2}" for place in range(len(cells) - 1))]
    words = [line.split() for line in head if line.strip()]
    if smiles_column is None and (
        holds_smiles(first_words)
        or (len(first_words) == 1 == len(cells) and any(map(holds_smiles, words)))
    ):
        return 0, " ", ["smiles", "name"][: max(map(len, words))]
    raise InputError(
        f"no line names a {smiles_column or 'SMILES'} column; the first reads {cells}. "
        "Name the column with --smiles-columns."
    )


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _is_smiles(text: str) -> bool:
    try:
        parse(text)
    except InputError:
        return False
    return True
