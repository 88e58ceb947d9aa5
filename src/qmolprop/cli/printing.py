"""Tables in a terminal."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from qmolprop.pretrained.properties.table import Property


_MAX_READINGS = 20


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


def print_properties(table: pd.DataFrame) -> None:
    """Print each molecule's properties, with viscosity and pressure out of their logarithms."""
    from qmolprop.tables.columns import find_column
    from qmolprop.tables.conditions import TEMPERATURE

    kelvin = find_column(table, TEMPERATURE.name)
    for given, row in _records(table):
        if row["error"]:
            print(printable(f"{given}: {row['error']}"), end="\n\n")
            continue
        lines = []
        for p in _shipped_properties():
            value, lower, upper = (row[f"{p.name}_{part}"] for part in ("pred", "lower", "upper"))
            if not math.isnan(value):
                interval = f"{_plain_value(p, lower)} to {_plain_value(p, upper)}"
                inside = "yes" if row[f"{p.name}_in_domain"] else "NO"
                lines.append((_heading(p), _plain_value(p, value), interval, inside))
        names = " = ".join(dict.fromkeys([given, row["predicted_smiles"]]))
        temperature = f"  ({row[kelvin]} K)" if str(row[kelvin])[-1:].isdigit() else ""
        print_table(["", "value", "90% interval", "in domain"], lines, names + temperature)
        if row["pka_nitrogen"]:
            print(printable(f"protonated at the {row['pka_nitrogen']}: {row['conjugate_acid']}"))
        print(f"{printable(row['note'])}\n" if row["note"] else "")


def print_ranking(table: pd.DataFrame, count: int) -> None:
    """Print the best candidates of a screen, with the properties that ranked them."""
    shown = [p for p in _shipped_properties() if f"{p.name}_chance" in table]

    def cell(p: Property, row: dict) -> str:
        value = row[f"{p.name}_pred"]
        flag = "" if row[f"{p.name}_in_domain"] else " ?"
        return "" if math.isnan(value) else _plain_value(p, value) + flag

    lines = [
        (
            row["rank"],
            given,
            row["predicted_smiles"],
            f"{row['score']:.2f}",
            *(cell(p, row) for p in shown),
        )
        for given, row in _records(table.dropna(subset="rank").sort_values("rank").head(count))
    ]
    print_table(["rank", "candidate", "SMILES", "score", *map(_heading, shown)], lines)
    if any(str(text).endswith(" ?") for line in lines for text in line):
        print("? marks a value outside the model's domain.")


def note_readings(readings: Sequence[str]) -> None:
    """Say what the names and changed forms in a training table were taken for."""
    for reading in readings[:_MAX_READINGS]:
        note(printable(reading))
    if len(readings) > _MAX_READINGS:
        note(f"and {len(readings) - _MAX_READINGS:,} more; `qmolprop predict` shows each.")


def _shipped_properties() -> list[Property]:
    from qmolprop.pretrained.properties.predictor import shipped_property_predictor

    return shipped_property_predictor().properties


def _records(table: pd.DataFrame) -> Iterator[tuple[str, dict]]:
    """Yield each row's first cell, by which the user knows it, and all its cells by column."""
    for cells in table.itertuples(index=False, name=None):
        yield str(cells[0]), dict(zip(table.columns, cells, strict=True))


def _heading(p: Property) -> str:
    return f"{p.label}, {p.unit}" if p.unit else p.label


def _plain_value(p: Property, value: float) -> str:
    return f"{10 ** min(value, 99):.3g}" if p.is_log10 else f"{value:.{p.decimals}f}"


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(text, file=sys.stderr)


def printable(value: object) -> str:
    """Return a value as one line of text that cannot steer the terminal."""
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)
