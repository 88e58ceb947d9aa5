"""Files that are not text tables: SD files, spreadsheets and Parquet, as rows of text."""

import csv
import datetime
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rdkit import Chem, rdBase

from qmolprop.errors import InputError
from qmolprop.tables.columns import plain_name

Rows = Iterator[tuple[int, list[str]]]  # the header, then each row, with its number in the file
SD_FILES = (".sdf", ".sd", ".mol")
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_FILES = (".parquet", ".pq")

_FIELD = re.compile(r"^>[^<\n]*<(.+?)>.*\n((?:(?!>.*<.+>).*\S.*\n)*)", re.MULTILINE)


def sd_rows(open_text: Callable[[], io.TextIOBase]) -> Rows:
    """Yield each record's SMILES, title and data fields. Records are numbered from 1."""
    with open_text() as lines:
        fields = list({name: 0 for record in _records(lines) for name in _fields(record)})
    taken = ("smiles", "name")
    yield 0, [*taken, *(f"{name}_field" if plain_name(name) in taken else name for name in fields)]
    with open_text() as lines:
        for number, record in enumerate(_records(lines), 1):
            values, title = _fields(record), record.partition("\n")[0].strip()
            yield number, [_smiles(record), title, *(values.get(name, "") for name in fields)]


def sheets(path: Path) -> dict[str, list[str]]:
    """Return each visible sheet that is not empty, as lines of tab-separated text."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        found = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(f"it is not a spreadsheet, or is damaged ({error}).") from error
    cells = {name: sheet.to_python(skip_empty_area=False) for name, sheet in found.items()}
    return {name: list(map(_line, rows)) for name, rows in cells.items() if rows}


def parquet_rows(path: Path) -> Rows:
    """Yield the rows, a batch of the file at a time. They are numbered from 1."""
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            table = parquet.ParquetFile(file)
            names = [n for n in table.schema_arrow.names if not n.startswith("__index_level_")]
            yield 0, names
            rows = (
                row
                for batch in table.iter_batches(columns=names)
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
            )
            yield from enumerate((list(map(_text, row)) for row in rows), 1)
    except ArrowException as error:
        raise InputError(f"it is not a Parquet file, or is damaged ({error}).") from error


def _records(lines: Iterable[str]) -> Iterator[str]:
    """Split the file here: RDKit's readers lose a damaged record's title, or the next record."""
    record: list[str] = []
    for line in lines:
        if line.startswith("$$$$"):
            yield "".join(record)
            record = []
        else:
            record.append(line.rstrip("\r\n") + "\n")
    if "".join(record).strip():
        yield "".join(record)


def _fields(record: str) -> dict[str, str]:
    return {name: value.strip() for name, value in _FIELD.findall(record)}


def _smiles(record: str) -> str:
    """Return the structure. One with a wrong valence is written too, and then gets its reason."""
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock(record) or Chem.MolFromMolBlock(record, sanitize=False)
        return "" if mol is None else Chem.MolToSmiles(mol)


def _line(cells: list) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerow(map(_text, cells))
    return text.getvalue()


def _text(value: object) -> str:
    if isinstance(value, float):  # spreadsheets hold whole numbers so too
        return "" if value != value else repr(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None else str(value)
