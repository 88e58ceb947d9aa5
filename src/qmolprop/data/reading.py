"""The one reader of users' tables. Every cell comes back as the text that the file holds."""

import csv
import gzip
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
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
    lines = [line for line in head if line.strip()]
    if not lines:
        raise InputError("it is empty.")
    words = [line.split() for line in lines]
    if [word.casefold() for word in words[0]] in (["smiles", "name"], ["smiles", "id"]):
        return head.index(lines[0]) + 1, " ", words[0]
    headers = [found for mark in _SEPARATORS for found in _headers(head, mark, smiles_column)]
    if headers:
        return max(headers, key=lambda found: found[0])[1]

    splits = {mark: _record(lines, mark)[0] or [""] for mark in _SEPARATORS}
    separator = max(splits, key=lambda mark: (_is_smiles(splits[mark][0]), len(splits[mark])))
    cells = splits[separator]
    if smiles_column is None:
        if len(cells) > 1 and _is_smiles(cells[0]):
            return 0, separator, _named(["smiles"] + [""] * (len(cells) - 1))
        # In a plain list, a first line that is no molecule still gets its row and its reason.
        is_list = len(cells) == len(words[0]) == 1 and any(_is_smiles(w[0]) for w in words)
        if is_list or _is_smiles(words[0][0]):
            return 0, " ", ["smiles", "name"][: max(map(len, words))]
    raise InputError(
        f"no line names a {smiles_column or 'SMILES'} column; the first reads {cells}. "
        "Name the column with --smiles-columns."
    )


def _headers(head: list[str], separator: str, smiles_column: str | None) -> Iterator[tuple]:
    """Yield `(merit, layout)` for each line that could be the header.

    A title, a name or an error message may hold the word "SMILES" too. What marks the header is
    that its column has molecules below it, and none above.
    """
    records = [_record(head[number:], separator) for number in range(len(head))]
    for number, (cells, length) in enumerate(records):
        for place, cell in enumerate(cells):
            if smiles_column is None:
                rank = smiles_rank(cell)
            else:
                rank = 3 * (plain_name(cell) == plain_name(smiles_column))
            if not rank:
                continue
            column = [" ".join(other[place : place + 1]).split() for other, _ in records]
            molecules = [n for n, words in enumerate(column) if words and _is_smiles(words[0])]
            starts_as_data = _is_smiles(re.split(r"[\s,;|]", head[number])[0])
            if molecules[0] > number if molecules else rank == 3 or not starts_as_data:
                merit = bool(molecules), rank == 3, len(cells), rank == 1, -number
                yield merit, (number + length, separator, _named(cells))


def _record(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Return the first row's cells, less any empty ones at its end, and its number of lines."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    cells = next(reader, [])
    while cells and not cells[-1].strip():
        cells.pop()
    return cells, reader.line_num


def _named(cells: list[str]) -> list[str]:
    return [cell.strip() or f"column_{place + 1}" for place, cell in enumerate(cells)]


@lru_cache(maxsize=1000)
def _is_smiles(text: str) -> bool:
    try:
        parse(text)
    except InputError:
        return False
    return True
