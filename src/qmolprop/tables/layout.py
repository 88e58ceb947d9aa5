"""Where a text table starts, what separates its cells, and what its columns are called."""

import csv
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from qmolprop.chem import molecules
from qmolprop.chem.names import is_known_name, looks_like_smiles, starts_with_locant
from qmolprop.errors import InputError
from qmolprop.tables.columns import name_rank, plain_name, smiles_rank
from qmolprop.tables.sd_files import COUNTS_LINE

WORDS = " "  # the separator of a plain list, whose lines `split_words` reads

_SEPARATORS = ("\t", ",", ";", "|")
_COMMAS_IN_A_NAME = re.compile(r"\s*(?:InChI=|[N\d]\S?(?:,[NO\d]\S?)+[- ].*[a-z]{3})")  # 1,3-di...
_SMILES_AND_LABEL = re.compile(r"(\S+(?: \|[^|]*\|)?)\s*(.*)")  # with any CXSMILES extension
_ATOM_LINE = re.compile(r"\s*[A-Za-z]{1,2}(?:\s+[-+]?\d+\.\d*(?:[eE][-+]?\d+)?){3}\s*")
_HEADING = re.compile(r"\S+(?: +(?:\([^()]*\)|\[[^][]*\]))?")  # a word, and any unit: T (C)
_ADVICE = "Name the column with --smiles-columns, or add a header line that calls it smiles."
_BEYOND_DOUBT = smiles_rank("smiles")

_is_smiles = lru_cache(maxsize=1000)(molecules.is_smiles)


class Layout(NamedTuple):
    """`start` is the number of lines before the data."""

    start: int
    separator: str
    header: list[str]


class _Merit(NamedTuple):
    """What speaks for a line being the header, the weightiest first."""

    has_molecules_below: bool
    says_smiles: bool
    n_cells: int
    is_one_word: bool  # "molecule" is a heading; "All my SMILES" may be a title
    earliness: int


def find_layout(head: list[str], smiles_column: str | None) -> Layout:
    """Return the layout that a file's first lines show."""
    lines = [line for line in head if line.strip()]
    if not lines:
        raise InputError("it is empty.")
    if names := _smi_header(lines):
        return Layout(head.index(lines[0]) + 1, WORDS, names)
    headers = [found for mark in _SEPARATORS for found in _headers(head, mark, smiles_column)]
    if headers:
        return max(headers, key=lambda found: found[0])[1]
    _check_no_coordinates(lines)
    if smiles_column is None and (layout := _without_smiles_header(head, lines)):
        return layout
    cells = max((_record(lines, mark)[0] for mark in _SEPARATORS), key=len)
    raise InputError(
        f"no line names a {smiles_column or 'SMILES'} column; the first reads {str(cells)[:300]}. "
        + ("Check that name." if smiles_column else _ADVICE)
    )


def split_words(line: str, header: list[str]) -> list[str]:
    """Split a line of a plain list into its molecule and the rest. A name stays whole."""
    line = line.strip()
    if not smiles_rank(header[0]):  # an identifier comes first
        return line.split(None, len(header) - 1)
    found = _SMILES_AND_LABEL.fullmatch(line)
    if not found or not looks_like_smiles(line.split()[0]) or starts_with_locant(line):
        return [line.strip('"')]
    return [found[1], *found[2].split(None, max(len(header) - 2, 0))]


def is_molecule(text: str) -> bool:
    """Say whether a cell is a valid SMILES or a known name."""
    return _is_smiles(text) or is_known_name(text)


def _check_no_coordinates(lines: list[str]) -> None:
    """Their atom lines would read as methane, ammonia and water."""
    if any(map(COUNTS_LINE.fullmatch, lines)):
        raise InputError("it is a molfile or an SD file: give it the ending .sdf.")
    if sum(bool(_ATOM_LINE.fullmatch(line)) for line in lines) >= max(2, len(lines) / 2):
        raise InputError(
            "it holds coordinates and no bonds. Convert it to an SD file or to SMILES."
        )


def _smi_header(lines: list[str]) -> list[str]:
    """Return the names in a first line such as `#smiles id`, with spaces alone between cells."""
    names, below = _HEADING.findall(lines[0].lstrip("# ")), "".join(lines[1:2]).split()
    if any(mark in lines[0].strip() for mark in _SEPARATORS) or len(names) < 2:
        return []
    places = [place for place, name in enumerate(names) if name.casefold() == "smiles"]
    if places[:1] > [0] and len(below) == len(names) and looks_like_smiles(below[places[0]]):
        return names
    is_usual = names[1].casefold() in ("name", "id")
    fits = len(below) >= len(names) and looks_like_smiles(below[0])
    return names if names[0].casefold() == "smiles" and (is_usual or fits) else []


def _without_smiles_header(head: list[str], lines: list[str]) -> Layout | None:
    """Return the layout of a table with no header or with a column of names, or of a plain list."""
    as_list = Layout(0, WORDS, ["smiles", "name"])
    entries = [split_words(line, as_list.header)[0] for line in lines]
    if all(len(split_words(line, as_list.header)) == 1 for line in lines):
        as_list = Layout(0, WORDS, ["smiles"])
    first_cells = {mark: _record(lines, mark)[0] or [""] for mark in _SEPARATORS}
    separator = max(_SEPARATORS, key=lambda m: (_is_smiles(first_cells[m][0]), len(first_cells[m])))
    cells = first_cells[separator]
    as_table = Layout(0, separator, _named(["smiles"] + [""] * (len(cells) - 1)))
    if " |" in entries[0] and looks_like_smiles(entries[0].split()[0]):
        return as_list
    if separator == "," and _COMMAS_IN_A_NAME.match(lines[0]):
        return as_list
    if len(cells) > 1 and len(cells[0]) == 1 and (layout := _identifier_first(lines)):
        return layout  # the labels B, C and N are SMILES too
    if len(cells) > 1 and _is_smiles(cells[0]):
        return as_table
    if _is_smiles(entries[0]):
        return as_list
    headers = [found for mark in _SEPARATORS for found in _name_headers(head, mark)]
    if headers:
        return max(headers, key=lambda found: (len(found.header), -found.start))
    if layout := _identifier_first(lines):
        return layout
    if len(cells) > 1 and is_known_name(cells[0]):
        return as_table
    # In a plain list, a first line that is no molecule still gets its row and its reason.
    n_molecules = sum(map(is_molecule, entries))
    return as_list if n_molecules >= (1 if len(cells) == 1 else len(entries) / 2) else None


def _identifier_first(lines: list[str]) -> Layout | None:
    """Return the layout of a table with no header in which just one later column has SMILES."""
    for separator in (*_SEPARATORS, WORDS):
        rows = [_record([line], separator)[0] for line in lines]
        found = [
            place
            for place, cell in enumerate(rows[0])
            if _is_smiles(cell) and _are_mostly_smiles([" ".join(r[place:][:1]) for r in rows])
        ]
        if len(found) == 1 and found[0] > 0 and (separator != WORDS or len(rows[0]) == 2):
            names = ["smiles" if place in found else "" for place in range(len(rows[0]))]
            return Layout(0, separator, _named(names))
    return None


def _name_headers(head: list[str], separator: str) -> Iterator[Layout]:
    """Yield the line that heads a column of names, unless SMILES stand under another heading."""
    for number in range(len(head)):
        cells, length = _record(head[number:], separator)
        is_header = any(map(name_rank, cells))
        if (number or not is_header) and any(is_molecule(c) for c in cells if len(c) > 1):
            return  # the data has begun: "amine" or "solvent" is now a value
        if is_header:
            rows = [_record([line], separator)[0] for line in head[number + length :]]
            others = (
                [" ".join(row[place:][:1]) for row in rows]
                for place, title in enumerate(cells)
                if not name_rank(title)
            )
            is_data = len(cells) > 1 and not name_rank(cells[0]) and _are_names(cells, *rows[:1])
            if not is_data and not any(map(_are_mostly_smiles, others)):
                yield Layout(number + length, separator, _named(cells))
            return


def _are_names(*rows: list[str]) -> bool:
    """Say whether each row starts with a compound's name, as in "MEA,amine"."""
    return all(row and is_known_name(row[0]) for row in rows)


def _are_mostly_smiles(cells: list[str]) -> bool:
    """Short cells do not count: a grade B or C is a SMILES too."""
    filled = [cell for cell in cells if cell.strip()]
    return 0 < len(filled) <= 2 * sum(len(cell) > 2 and _is_smiles(cell) for cell in filled)


def _headers(
    head: list[str], separator: str, smiles_column: str | None
) -> Iterator[tuple[_Merit, Layout]]:
    """Yield each line that could be the header.

    A title, a name or an error message may hold the word "SMILES" too. What marks the header is
    that its column has molecules below it, and none above.
    """
    records = [_record(head[number:], separator) for number in range(len(head))]
    for number, (cells, length) in enumerate(records):
        for place, cell in enumerate(cells):
            rank = smiles_rank(cell)
            if smiles_column is not None:
                rank = _BEYOND_DOUBT if plain_name(cell) == plain_name(smiles_column) else 0
            if not rank:
                continue
            column = [" ".join(other[place : place + 1]).split() for other, _ in records]
            with_smiles = [n for n, words in enumerate(column) if words and _is_smiles(words[0])]
            if with_smiles:
                above = [" ".join(words) for words in column[:number] if words]
                is_in_a_list = len(above) > 1 and all(map(is_molecule, above[-2:]))
                fits = with_smiles[0] > number and not is_in_a_list
            else:
                first_word = re.split(r"[\s,;|]", head[number])[0]
                above = re.findall(r'[^\t,;|"\r\n]{2,}', "".join(head[:number]))
                fits = rank == _BEYOND_DOUBT or not _is_smiles(first_word)
                fits = fits and not any(map(is_molecule, above))
            if fits:
                merit = _Merit(
                    bool(with_smiles), rank == _BEYOND_DOUBT, len(cells), rank == 1, -number
                )
                yield merit, Layout(number + length, separator, _named(cells))


def _record(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Return the first row's cells, less any empty ones at its end, and its number of lines."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        cells = next(reader, [])
    except csv.Error:  # with this separator, a line break in a cell is outside its quotes
        return [], 1
    while cells and not cells[-1].strip():
        cells.pop()
    return cells, reader.line_num


def _named(cells: list[str]) -> list[str]:
    return [cell.strip() or f"column_{place + 1}" for place, cell in enumerate(cells)]
