"""Result tables: joined to the user's columns, and written so that text stays text."""

import csv
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.files import check_outputs, is_stream, replacing, replacing_or_keeping_part
from qmolprop.tables import sd_files, spreadsheets
from qmolprop.tables.compression import CODECS, format_ending

# A spreadsheet runs a cell that starts so, unless it is a number.
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?$)")
_TAB_ENDINGS = (".tsv", ".tab")
_OTHER_FORMATS = (
    *spreadsheets.SPREADSHEET_ENDINGS,
    *spreadsheets.PARQUET_ENDINGS,
    *sd_files.ENDINGS,
    *(".smi", ".json", ".jsonl", ".html", ".xml", ".pdf", ".png", ".svg"),
    *(".zip", ".zst", ".7z", ".tar", ".pkl", ".npy", ".npz", ".feather", ".h5"),
)


def join_results(
    given: pd.DataFrame, results: pd.DataFrame, *, results_first: bool = False
) -> pd.DataFrame:
    """Join `given` and `results` row by row. A clashing name in `given` gets `_input` added."""
    taken = {*given.columns, *results.columns}
    names = {}
    for name in results.columns.intersection(given.columns):
        names[name] = f"{name}_input"
        while names[name] in taken:
            names[name] += "_input"
    parts = [given.rename(columns=names), results.set_axis(given.index)]
    return pd.concat(parts[::-1] if results_first else parts, axis=1)


def check_table_output(output: Path | None, *inputs: Path | None) -> None:
    """Raise `InputError`, before any work, unless a table can be written under this name."""
    check_outputs([output], inputs)
    if output and format_ending(output) in _OTHER_FORMATS:
        raise InputError(f"The output is CSV: name it {output.with_suffix('.csv').name}.")


def separator_for(path: Path | None) -> str:
    """Return the separator that a file's ending promises."""
    return "\t" if path and format_ending(path) in _TAB_ENDINGS else ","


def csv_text(
    table: pd.DataFrame, *, header: bool = True, number_format: str = "%.7g", separator: str = ","
) -> str:
    """Return the table as CSV. Text that a spreadsheet would run gets an apostrophe in front."""
    # The writer quotes a carriage return only if its own lines end in one, so they are cut after.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)
    if header:
        writer.writerow(_cells(pd.Series(table.columns), number_format))
    columns = [_cells(cells, number_format) for _, cells in table.items()]
    writer.writerows(zip(*columns, strict=True))
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def write_text(pieces: Iterable[str], path: Path | None, *, keep_part: bool = False) -> None:
    """Write UTF-8 to standard output, or to a file that appears only when it is whole.

    After a failure, `keep_part` leaves the whole pieces so far in `partial-NAME`.
    """
    if path is None:
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.flush()
        return
    codec = CODECS.get(path.suffix.lower())
    with (
        replacing_or_keeping_part(path) if keep_part else replacing(path) as scratch,
        scratch.open("wb", buffering=0) as file,
    ):
        size = 0
        try:
            for piece in pieces:
                # Each piece is compressed alone, so that the file is sound after any of them.
                content = memoryview(codec.compress(piece.encode()) if codec else piece.encode())
                written = 0
                while written < len(content):
                    written += file.write(content[written:])
                size += written
        finally:
            if not is_stream(scratch):
                file.truncate(size)  # a full disk takes half a row


def write_csv(table: pd.DataFrame, path: Path | None, number_format: str = "%.7g") -> None:
    """Write one table."""
    write_text([csv_text(table, number_format=number_format, separator=separator_for(path))], path)


def _cells(column: pd.Series, number_format: str) -> list:
    if column.dtype == float:
        return [number_format % value if value == value else "" for value in column.tolist()]
    cells = column.to_numpy(dtype=object, na_value="").tolist()
    texts = {cell for cell in cells if isinstance(cell, str)}
    if formulas := set(filter(_FORMULA.match, texts)):
        return [
            f"'{cell}" if isinstance(cell, str) and cell in formulas else cell for cell in cells
        ]
    return cells
