"""Bond energies in a terminal of 80 columns."""

import textwrap
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

from qmolprop.cli.printing import print_table, printable
from qmolprop.pretrained.bonds.table import LEVELS

if TYPE_CHECKING:
    import pandas as pd

_LINE_WIDTH, _RADICALS_WIDTH = 80, 22


def print_bonds(table: pd.DataFrame) -> None:
    """Print each molecule's bonds, the weakest first."""
    from qmolprop.tables.columns import compound_names

    for _, rows in table.groupby(level=0, sort=False):
        first = rows.iloc[0]
        title, taken_as = compound_names(rows)[0], first["taken_as"]
        title = title or taken_as.partition(": ")[0] or first["molecule"]
        if first["error"]:
            print(printable(f"{title}: {first['error']}"), end="\n\n")
            continue
        bonds = [bond for _, bond in rows.sort_values("bde_pred", kind="stable").iterrows()]
        header = ["bond", "BDE", "90% interval", "BDFE", "in domain", "radicals"]
        level = LEVELS[first["level"]].name
        print_table(header, map(_bond_line, bonds), f"{title}  ({level} level, kcal/mol)")
        if "neighbour1_distance" in rows:
            print()
            header = ["bond", "is like", "in", "DFT BDE", "distance"]
            print_table(header, [line for bond in bonds for line in _neighbour_lines(bond)])
        origin = taken_as
        if taken_as and not taken_as.endswith(f": {first['molecule']}"):
            origin += f", {first['molecule']}"
        for note in filter(None, [*_flag_lines(bonds), origin, *first["note"].split("; ")]):
            _print_wrapped(printable(note))
        print()


def print_level(name: str) -> None:
    """Say what the numbers stand for."""
    level = LEVELS[name]
    _print_wrapped(
        f"Values and intervals are for the {level.label}, in the gas phase at 298 K. Measured "
        f"values differ from them by {level.measured_mae} kcal/mol on average. Atoms are numbered "
        "as in the input; --draw shows them."
    )


def _name(bond: Any) -> str:
    return f"{bond['atom1']}-{bond['atom2']}"


def _flag_lines(bonds: list[Any]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for bond in bonds:
        if bond["domain_reason"]:
            by_reason.setdefault(bond["domain_reason"], []).append(_name(bond))
    return [f"Out of domain, {', '.join(names)}: {reason}" for reason, names in by_reason.items()]


def _bond_line(bond: Any) -> tuple[str, ...]:
    small, large = sorted((bond["fragment1"], bond["fragment2"]), key=len)
    fitting = (f"{small} + {large}", f"{small} + ...", "...")
    return (
        _name(bond),
        f"{bond['bde_pred']:5.1f}",
        f"{bond['bde_lower']:5.1f} to {bond['bde_upper']:5.1f}",
        f"{bond['bdfe_pred']:5.1f}",
        "yes" if bond["in_domain"] else "NO",
        next(text for text in fitting if len(text) <= _RADICALS_WIDTH),
    )


def _neighbour_lines(bond: Any) -> list[tuple[str, ...]]:
    names = takewhile(lambda n: f"{n}_distance" in bond, (f"neighbour{n}" for n in count(1)))
    found = [
        (
            bond[f"{name}_bond"],
            bond[f"{name}_molecule"],
            f"{bond[f'{name}_bde_dft']:5.1f}",
            f"{bond[f'{name}_distance']:.2f}",
        )
        for name in names
        if bond[f"{name}_distance"] >= 0
    ] or [("", "no computed bond of this type", "", "")]
    return [("" if place else _name(bond), *cells) for place, cells in enumerate(found)]


def _print_wrapped(text: str) -> None:
    print(textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False))
