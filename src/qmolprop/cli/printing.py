"""Tables in a terminal."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


_PROPERTIES: dict[str, tuple[str, Callable[[float], str]]] = {
    "pka": ("pKa", "{:.2f}".format),
    "viscosity_log10_cP": ("viscosity, cP", lambda log: f"{10 ** min(log, 99):.3g}"),
    "vapor_pressure_log10_mmHg": ("vapour pressure, mmHg", lambda log: f"{10 ** min(log, 99):.3g}"),
    "boiling_point_degC": ("boiling point, C", "{:.0f}".format),
    "melting_point_degC": ("melting point, C", "{:.0f}".format),
}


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
        smiles, error, name = rows.iloc[0][["molecule", "error", "taken_as"]]
        smiles = f"{name}, {smiles}" if name else smiles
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


def print_properties(table: "pd.DataFrame") -> None:
    """Print each molecule's properties, with viscosity and pressure out of their logarithms."""
    from qmolprop.tables.columns import TEMPERATURE, find_column

    kelvin = find_column(table, TEMPERATURE)
    for row in table.to_dict("records"):
        given = next(iter(row.values()))
        if row["error"]:
            print(_cell(f"{given}: {row['error']}"), end="\n\n")
            continue
        lines = []
        for target, (label, show) in _PROPERTIES.items():
            value, lower, upper = (row[f"{target}_{part}"] for part in ("pred", "lower", "upper"))
            if value == value:
                inside = "yes" if row[f"{target}_in_domain"] else "NO"
                lines.append((label, show(value), f"{show(lower)} to {show(upper)}", inside))
        names = " = ".join(dict.fromkeys([str(given), row["predicted_smiles"]]))
        print_table(
            ["", "value", "90% interval", "in domain"], lines, f"{names}  ({row[kelvin]} K)"
        )
        site = f"protonated at the {row['pka_nitrogen']}: {row['conjugate_acid']}"
        for remark in filter(None, [row["pka_nitrogen"] and site, row["note"]]):
            print(_cell(remark))
        print()


def print_ranking(table: "pd.DataFrame", count: int) -> None:
    """Print the best candidates of a screen."""
    shown = {
        target: form for target, form in _PROPERTIES.items() if not target.startswith("melting")
    }
    lines = [
        (
            *(row["rank"], str(next(iter(row.values()))), row["predicted_smiles"]),
            f"{row['score']:.2f}",
            *(show(row[f"{target}_pred"]) for target, (_, show) in shown.items()),
        )
        for row in table.dropna(subset="rank").sort_values("rank").head(count).to_dict("records")
    ]
    labels = [label for label, _ in shown.values()]
    print_table(["rank", "candidate", "SMILES", "score", *labels], lines)


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(text, file=sys.stderr)


def _cell(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)
