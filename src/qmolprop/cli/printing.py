"""Tables in a terminal."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MAX_READINGS = 20
_LINE_WIDTH = 80


def print_table(columns: Sequence[str], rows: Iterable[Sequence], title: str | None = None) -> None:
    """Print rows under a header. No text is read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, name in enumerate(columns):
        numeric = any(isinstance(row[place], int | float) for row in rows)
        table.add_column(Text(str(name)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    if title is not None:
        console.print(Text(printable(title), style="bold"))
    console.print(table)


def print_frame(table: pd.DataFrame, title: str | None = None) -> None:
    """Print a DataFrame."""
    print_table(list(table), table.astype(object).fillna("").itertuples(index=False), title)


def note_readings(readings: Sequence[str]) -> None:
    """Say what the names and changed forms in a training table were taken for."""
    for reading in readings[:_MAX_READINGS]:
        note(printable(reading))
    if len(readings) > _MAX_READINGS:
        note(f"and {len(readings) - _MAX_READINGS:,} more; `qmolprop predict` shows each.")


def print_wrapped(text: str) -> None:
    """Print a note within 80 columns."""
    print(textwrap.fill(printable(text), _LINE_WIDTH, break_on_hyphens=False))


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(text, file=sys.stderr)


def printable(value: object) -> str:
    """Return a value as one line of text that cannot steer the terminal."""
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)
