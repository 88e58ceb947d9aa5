"""Result tables: joined to the user's columns, and written so that text stays text."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from qmolprop.files import replacing

# A spreadsheet runs a cell that starts so, unless it is a number.
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?$)")


def beside(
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


def interval_columns(
    targets: Sequence[str], values: NDArray, half_widths: NDArray, in_domain: NDArray
) -> dict[str, Any]:
    """Return `X_pred`, `X_lower`, `X_upper` and `X_in_domain` from `(rows, targets)` arrays."""
    parts = {
        "pred": values,
        "lower": values - half_widths,
        "upper": values + half_widths,
        "in_domain": in_domain,
    }
    return {
        f"{target}_{name}": part[:, number]
        for number, target in enumerate(targets)
        for name, part in parts.items()
    }


def csv_text(table: pd.DataFrame, header: bool = True, number_format: str = "%.7g") -> str:
    """Return the table as CSV. Text that a spreadsheet would run gets an apostrophe in front."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(_cells(pd.Series(table.columns), number_format))
    writer.writerows(
        zip(*(_cells(cells, number_format) for _, cells in table.items()), strict=True)
    )
    return text.getvalue()


def write_text(pieces: Iterable[str], path: Path | None, *, keep_partial: bool = False) -> None:
    """Write UTF-8 to standard output, or to a file that appears only when it is whole."""
    if path is None:
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.flush()
        return
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with replacing(path, keep_partial=keep_partial) as scratch, opener(scratch, "wb") as file:
        file.writelines(piece.encode() for piece in pieces)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write one table."""
    write_text([csv_text(table)], path)


def _cells(column: pd.Series, number_format: str) -> list:
    if column.dtype == float:
        return [number_format % value if value == value else "" for value in column.tolist()]
    cells = column.to_numpy(dtype=object, na_value="").tolist()
    return [
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    ]
