"""Tables in a terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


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
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    if title is not None:
        console.print(Text(_cell(title), style="bold"))
    console.print(table)


def print_frame(table: "pd.DataFrame", title: str | None = None) -> None:
    """Print a DataFrame."""
    print_table(list(table), table.astype(object).fillna("").itertuples(index=False), title)


def print_bonds(bonds: "pd.DataFrame") -> None:
    """Print each molecule's bonds, the weakest first."""
    for _, rows in bonds.groupby(level=0, sort=False):
        smiles, error = rows.iloc[0][["molecule", "error"]]
        if error:
            print(_cell(f"{smiles}: {error}"), end="\n\n")
            continue
        lines = [
            (
                *(bond.bond_index, bond.bond_type, f"{bond.bde_pred:5.1f}"),
                *(f"{bond.bde_lower:5.1f} to {bond.bde_upper:5.1f}", f"{bond.bdfe_pred:5.1f}"),
                *("yes" if bond.in_domain else "NO", f"{bond.fragment1} + {bond.fragment2}"),
            )
            for bond in rows.sort_values("bde_pred").itertuples()
        ]
        header = ["bond", "type", "BDE", "90% interval", "BDFE", "in domain", "radicals"]
        print_table(header, lines, f"{smiles}  (kcal/mol, 298 K)")
        print()


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(text, file=sys.stderr)


def _cell(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)
