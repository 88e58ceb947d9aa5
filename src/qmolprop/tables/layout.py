"""Where a text table starts, what separates its cells, and what its columns are called."""

import csv
import re
from collections.abc import Iterator
from functools import lru_cache

from qmolprop.chem.molecules import parse
from qmolprop.chem.names import is_known_name, looks_like_smiles
from qmolprop.errors import InputError
from qmolprop.tables.columns import name_rank, plain_name, smiles_rank

Layout = tuple[int, str, list[str]]
_SEPARATORS = ("\t", ",", ";", "|")
_COMMAS_IN_A_NAME = re.compile(r"\s*[N\d]\S?(?:,[NO\d]\S?)+-\S*[a-z]{3}")  # N,N-di..., 1,3-di...


def find_layout(head: list[str], smiles_column: str | None) -> Layout:
    """Return the number of lines before the data, the separator, and the columns' names."""
    lines = [line for line in head if line.strip()]
    if not lines:
        raise InputError("it is empty.")
    if names := _smi_header(lines):
        return head.index(lines[0]) + 1, " ", names
    headers = [found for mark in _SEPARATORS for found in _headers(head, mark, smiles_column)]
    if headers:
        return max(headers, key=lambda found: found[0])[1]
    if smiles_column is None and (layout := _without_smiles_header(head, lines)):
        return layout
    cells = max((_record(lines, mark)[0] for mark in _SEPARATORS), key=len)
    raise InputError(
        f"no line names a {smiles_column or 'SMILES'} column; the first reads {cells}. "
        "Name the column with --smiles-columns."
    )


def list_entry(line: str, n_columns: int = 2) -> list[str]:
    """Split a line of a plain list into a SMILES and its label. A name stays whole."""
    words = line.strip().split(None, n_columns - 1)
    return words if words and looks_like_smiles(words[0]) else [line.strip().strip('"')]


def _smi_header(lines: list[str]) -> list[str]:
    """Return the names in a first line such as `#smiles id`, with spaces alone between cells."""
    names, below = lines[0].lstrip("# ").split(), "".join(lines[1:2]).split()
    if any(mark in lines[0].strip() for mark in _SEPARATORS) or len(names) < 2:
        return []
    is_usual = names[1].casefold() in ("name", "id")
    fits = len(below) >= len(names) and looks_like_smiles(below[0])
    return names if names[0].casefold() == "smiles" and (is_usual or fits) else []


def _without_smiles_header(head: list[str], lines: list[str]) -> Layout | None:
    entries = [list_entry(line) for line in lines]
    as_list = 0, " ", ["smiles", "name"][: max(map(len, entries))]
    splits = {mark: _record(lines, mark)[0] or [""] for mark in _SEPARATORS}
    separator = max(splits, key=lambda mark: (_is_smiles(splits[mark][0]), len(splits[mark])))
    cells = splits[separator]
    as_table = 0, separator, _named(["smiles"] + [""] * (len(cells) - 1))
    if separator == "," and _COMMAS_IN_A_NAME.match(lines[0]):
        return as_list
    if len(cells) > 1 and _is_smiles(cells[0]):
        return as_table
    if _is_smiles(entries[0][0]):
        return as_list
    headers = [found for mark in _SEPARATORS for found in _name_headers(head, mark)]
    if headers:
        return max(headers, key=lambda found: (len(found[2]), -found[0]))
    if len(cells) > 1 and is_known_name(cells[0]):
        return as_table
    # In a plain list, a first line that is no molecule still gets its row and its reason.
    molecules = sum(is_molecule(entry[0]) for entry in entries)
    return as_list if molecules >= (1 if len(cells) == 1 else len(entries) / 2) else None


def _name_headers(head: list[str], separator: str) -> Iterator[Layout]:
    """Yield the line that heads a column of names, unless SMILES stand under another heading."""
    for number in range(len(head)):
        cells, length = _record(head[number:], separator)
        is_header = any(map(name_rank, cells))
        if (number or not is_header) and any(is_molecule(c) for c in cells if len(c) > 1):
            return  # the data has begun: "amine" or "solvent" is now a value
        if is_header:
            rows = filter(any, csv.reader(head[number + length :], delimiter=separator))
            others = [
                [len(cell) > 2 and _is_smiles(cell) for cell in column if cell.strip()]
                for title, *column in zip(cells, *rows, strict=False)
                if not name_rank(title)
            ]
            if not any(column and sum(column) >= len(column) / 2 for column in others):
                yield number + length, separator, _named(cells)
            return


def is_molecule(text: str) -> bool:
    """Say whether a cell is a valid SMILES or a known name."""
    return _is_smiles(text) or is_known_name(text)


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
