"""The one reader of users' tables. Every cell comes back as the text that the file holds."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.tables import columns, compression, sd_files, spreadsheets
from qmolprop.tables.layout import WORDS, find_layout, is_molecule, split_words

NumberedRows = Iterator[tuple[int, list[str]]]  # the header, then each row, with its line number

MAX_LINE_LENGTH = 2_000_000
_HEAD_LINES = 50
_OTHER_STRUCTURE_FILES = (
    *(".xyz", ".pdb", ".pdbqt", ".mol2", ".cif", ".gjf", ".gro"),
    *(".cdx", ".cdxml", ".mrv", ".cml", ".rxn", ".rdf"),
)


def read_chunks(
    path: str | Path,
    smiles_column: str | None,
    n_rows: int,
    name: str | None = None,
    with_atom_numbers: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield a table in pieces: UTF-8 text, an SD file, a spreadsheet or Parquet, by its ending.

    Any may be compressed. The header of a text table is the line that names the column of
    molecules, and it shows the separator. What stands above it, and empty rows, are skipped. The
    index is the line or record number. Messages call the file `name`. For `with_atom_numbers`,
    see `sd_rows`.
    """
    cannot_read = f"Cannot read {name or path}"
    try:
        with compression.unpacked(Path(path)) as (file, ending):
            rows = _file_rows(file, ending, smiles_column, with_atom_numbers)
            _, header = next(rows)
            chunk = dict(islice(rows, n_rows))
            if not chunk:
                raise InputError("it has no rows below its header.")
            while chunk:
                yield pd.DataFrame(list(chunk.values()), list(chunk), header)
                chunk = dict(islice(rows, n_rows))
    except UnicodeDecodeError:
        raise InputError(f"{cannot_read}: it is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (InputError, OSError, *compression.DAMAGE) as error:
        raise InputError(f"{cannot_read}: {getattr(error, 'strerror', None) or error}") from error


def _file_rows(
    file: IO[bytes], ending: str, smiles_column: str | None, with_atom_numbers: bool
) -> NumberedRows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    if ending in _OTHER_STRUCTURE_FILES:
        raise InputError(f"{ending} files are not read. Convert it to an SD file or to SMILES.")
    if ending in spreadsheets.SPREADSHEET_ENDINGS:
        return _text_rows(_only_sheet(spreadsheets.sheets(file), smiles_column), smiles_column)
    if ending in spreadsheets.PARQUET_ENDINGS:
        return spreadsheets.parquet_rows(file)
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    if ending in sd_files.ENDINGS:
        return sd_files.sd_rows(lambda: _lines(text), with_atom_numbers)
    return _text_rows(_lines(text), smiles_column)


def _lines(text: IO[str]) -> Iterator[str]:
    """Yield the lines from the start, never holding more than the limit."""
    text.seek(0)
    while line := text.readline(MAX_LINE_LENGTH + 1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
        yield line


def _only_sheet(sheets: dict[str, list[str]], smiles_column: str | None) -> list[str]:
    """Return the sheet with the molecules. If none has any, the first one gets the message."""
    tables = []
    for name, lines in sheets.items():
        with suppress(InputError):
            (_, header), *rows = _text_rows(lines[:_HEAD_LINES], smiles_column)
            table = pd.DataFrame([cells for _, cells in rows], columns=header)
            cells = table[columns.smiles_column(table, smiles_column)]
            if any(map(is_molecule, cells)):
                tables.append(name)
    if len(tables) > 1:
        raise InputError(
            f"the sheets {', '.join(map(repr, tables))} all hold molecules. "
            "Hide the others, or save the one that you mean as a file of its own."
        )
    return sheets[tables[0]] if tables else next(iter(sheets.values()), [])


def _text_rows(lines: Iterable[str], smiles_column: str | None) -> NumberedRows:
    """Yield the header and then each row, with its line number."""
    lines = iter(lines)
    head = list(islice(lines, _HEAD_LINES))
    start, separator, header = find_layout(head, smiles_column)
    yield start, header
    body = chain(head[start:], lines)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    rows = (split_words(line, header) for line in body) if separator == WORDS else reader
    line = start
    try:
        for cells in rows:
            line = max(line + 1, start + reader.line_num)
            if separator == "," and "N" in cells and _has_a_split_name(header, cells):
                raise InputError(f"line {line} has a name with a comma. Put quotes around it.")
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"line {line} has more cells than the {len(header)} columns. "
                    f"Put quotes around any cell that holds a {separator!r}."
                )
            if "".join(cells).strip():
                yield line, (cells + [""] * len(header))[: len(header)]
    except csv.Error as error:
        raise InputError(f"a quotation mark is out of place from line {line + 1} on.") from error


def _has_a_split_name(header: list[str], cells: list[str]) -> bool:
    """The first part of an unquoted N,N-dimethylamine would read as ammonia."""
    return any(
        columns.is_name_column(heading) and cell == "N" and following.startswith(("N-", "N'"))
        for heading, cell, following in zip(header, cells, cells[1:], strict=False)
    )
