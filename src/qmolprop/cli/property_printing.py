"""Predicted properties and a screen's ranking, in a terminal of 80 columns."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

from qmolprop.cli.printing import print_table, print_wrapped, printable

if TYPE_CHECKING:
    import pandas as pd

    from qmolprop.pretrained.properties.table import Property

_EQUATIONS = {
    "antoine": "log10(P / Pa) = {A:.6g} - {B:.6g} / (T/K + {C:.6g})",
    "andrade": "ln(viscosity / Pa s) = {A:.6g} + {B:.6g} / (T/K) + {C:.6g} ln(T/K)",
}


def print_properties(table: pd.DataFrame) -> None:
    """Print each molecule's properties, out of any logarithms, and then their evidence."""
    from qmolprop.tables.columns import find_column
    from qmolprop.tables.conditions import TEMPERATURE

    kelvin = find_column(table, TEMPERATURE.name)
    properties = [_in_si_units(p) if "antoine_A" in table else p for p in _shipped_properties()]
    for _, lines in table.groupby(level=0, sort=False):
        given, row = next(_records(lines))
        if row["error"]:
            print(printable(f"{given}: {row['error']}"), end="\n\n")
            continue
        shown = [p for p in properties if _is_shown(p, row)]
        names = " = ".join(dict.fromkeys([given, row["predicted_smiles"]]))
        temperature = f"  ({row[kelvin]} K)" if str(row[kelvin])[-1:].isdigit() else ""
        header = ["", "value", "90% interval", "in domain", "measured"]
        cells = [(_heading(p), *_estimate_cells(p, p.name, row), _measured(p, row)) for p in shown]
        print_table(header, cells, names + temperature)
        if row.get("site_atom"):
            _print_sites(lines, properties[0])
        _print_neighbours(shown, row)
        for note in filter(None, _notes(shown, row)):
            print_wrapped(note)
        print()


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


def _is_shown(p: Property, row: dict) -> bool:
    """At 25 C, the pKa at the temperature asked would only repeat the line above it."""
    value = row[f"{p.name}_pred"]
    return not math.isnan(value) and not (
        p.name == "pka_at_temperature" and value == row["pka_pred"]
    )


def _estimate_cells(p: Property, name: str, row: dict) -> tuple[str, str, str]:
    value, lower, upper = (
        _plain_value(p, row[f"{name}_{end}"]) for end in ("pred", "lower", "upper")
    )
    return value, f"{lower} to {upper}", "yes" if row[f"{name}_in_domain"] else "NO"


def _measured(p: Property, row: dict) -> str:
    value = row.get(f"{p.name}_measured", math.nan)
    return "" if math.isnan(value) else _plain_value(p, value)


def _print_sites(lines: pd.DataFrame, pka: Property) -> None:
    sites = [row for _, row in _records(lines)]
    cells = [
        (
            row["site_atom"],
            row["site_type"],
            row["site_group"],
            *_estimate_cells(pka, "site_pka", row),
        )
        for row in sites
    ]
    print()
    print_table(["site", "as", "group", pka.label, "90% interval", "in domain"], cells)
    reasons = {f"{r['site_atom']} as {r['site_type']}": r["site_pka_domain_reason"] for r in sites}
    for reason, atoms in _grouped(reasons).items():
        print_wrapped(f"Out of domain, {atoms}: {reason}")


def _print_neighbours(properties: list[Property], row: dict) -> None:
    cells = []
    sources: dict[str, int] = {}
    for p in properties:
        names = (f"{p.name}_neighbour{rank}" for rank in count(1))
        for place, name in enumerate(takewhile(lambda n: f"{n}_value" in row, names)):
            value = _plain_value(p, row[f"{name}_value"])
            if f"{name}_temperature_K" in row:
                value += f" at {row[f'{name}_temperature_K']:.0f} K"
            source = sources.setdefault(row[f"{name}_source"], len(sources) + 1)
            found = row[f"{name}_molecule"], f"{value} [{source}]", f"{row[f'{name}_distance']:.2f}"
            cells.append(("" if place else _heading(p), *found))
    if cells:
        print()
        print_table(["", "is like", "measured", "distance"], cells)
        for source, number in sources.items():
            print_wrapped(f"[{number}] {source}")


def _notes(properties: list[Property], row: dict) -> Iterator[str]:
    if row["pka_nitrogen"]:
        yield f"protonated at the {row['pka_nitrogen']}: {row['conjugate_acid']}"
    for name, equation in _EQUATIONS.items():
        if f"{name}_A" in row:
            text = equation.format(**{constant: row[f"{name}_{constant}"] for constant in "ABC"})
            text = (
                text.replace("+ -", "- ")
                + f", {row[f'{name}_Tmin_K']:.0f} to {row[f'{name}_Tmax_K']:.0f} K"
            )
            yield text if row[f"{name}_in_domain"] else f"{text} (out of domain)"
    for lead, column in (("Out of domain", "domain_reason"), ("Measured", "measured_source")):
        texts = {p.label: row.get(f"{p.name}_{column}", "") for p in properties}
        yield from (f"{lead}, {labels}: {text}" for text, labels in _grouped(texts).items())
    yield row["note"]


def _grouped(texts: dict[str, Any]) -> dict[str, str]:
    """Return, for each text that is not empty, the names that have it."""
    return {
        text: ", ".join(name for name, own in texts.items() if own == text)
        for text in filter(None, texts.values())
    }


def _in_si_units(p: Property) -> Property:
    if p.si is None:
        return p
    # A value that was a logarithm keeps its three significant digits.
    return replace(p, name=p.si.name, unit=p.si.unit, is_log10=False, decimals=-p.is_log10)


def _shipped_properties() -> list[Property]:
    from qmolprop.pretrained.properties.predictor import shipped_property_predictor

    return shipped_property_predictor().reported


def _records(table: pd.DataFrame) -> Iterator[tuple[str, dict]]:
    """Yield each row's first cell, by which the user knows it, and all its cells by column."""
    for cells in table.itertuples(index=False, name=None):
        yield str(cells[0]), dict(zip(table.columns, cells, strict=True))


def _heading(p: Property) -> str:
    return f"{p.label}, {p.unit}" if p.unit else p.label


def _plain_value(p: Property, value: float) -> str:
    if not p.is_log10 and p.decimals >= 0:
        return f"{value:z.{p.decimals}f}"
    rounded = float(f"{10 ** min(value, 99) if p.is_log10 else value:.3g}")
    return f"{rounded:g}"
