"""Spreadsheets and Parquet files, as text."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from qmolprop.errors import InputError

SPREADSHEET_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_ENDINGS = (".parquet", ".pq")
MAX_SHEET_BYTES = 2**30
MAX_EMPTY_CELLS = 5_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')


def sheets(file: IO[bytes]) -> dict[str, list[str]]:
    """Return each visible sheet that is not empty, as a line of tab-separated text a row."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_extent(file)
        book = CalamineWorkbook.from_filelike(file)
        found = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it is not a spreadsheet, or is damaged ({error}).") from error
    cells = {name: sheet.to_python(skip_empty_area=False) for name, sheet in found.items()}
    return {name: list(map(_line, rows)) for name, rows in cells.items() if rows}


def parquet_rows(file: IO[bytes]) -> Iterator[tuple[int, list[str]]]:
    """Yield the header, then the rows, numbered from 1 and a batch of the file at a time."""
    from pyarrow import ArrowException, parquet

    try:
        table = parquet.ParquetFile(file)
        names = table.schema_arrow.names
        # By place, since names may repeat.
        kept = [place for place, name in enumerate(names) if not name.startswith("__index_level_")]
        # pandas keeps an evenly spaced index in the metadata alone.
        indices = (table.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        ranges = [index for index in indices if isinstance(index, dict) and index["name"]]
        yield 0, [*(names[place] for place in kept), *(index["name"] for index in ranges)]
        rows = (
            row
            for batch in table.iter_batches(batch_size=4096)
            for row in zip(*(batch.column(place).to_pylist() for place in kept), strict=True)
        )
        for number, row in enumerate(rows):
            labels = (index["start"] + number * index["step"] for index in ranges)
            yield number + 1, [_text(cell) for cell in (*row, *labels)]
    except ArrowException as error:
        raise InputError(f"it is not a Parquet file, or is damaged ({error}).") from error


def _check_extent(file: IO[bytes]) -> None:
    """Refuse a stray cell far from the table: the reader fills all the space between them."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            for part in book.infolist():
                if part.file_size > MAX_SHEET_BYTES:
                    raise InputError(
                        f"it unpacks to over {MAX_SHEET_BYTES >> 30} GB: save it as CSV."
                    )
                if re.fullmatch(r"xl/worksheets/[^/]*\.xml", part.filename):
                    _check_empty_cells(book.read(part))
    file.seek(0)


def _check_empty_cells(sheet_xml: bytes) -> None:
    count, last_row, letters = 0, 0, set()
    for cell in _FILLED_CELL.finditer(sheet_xml):
        count, last_row = count + 1, max(last_row, int(cell[2]))
        letters.add(cell[1])
    last_column = max(letters, key=lambda name: (len(name), name), default=b"").decode()
    width = sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in enumerate(last_column[::-1]))
    if last_row * width - count > max(MAX_EMPTY_CELLS, 10 * count):
        raise InputError(
            f"a sheet reaches to row {last_row} and column {last_column}, but is nearly empty. "
            "Delete the stray cells, or save it as CSV."
        )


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
