"""The tables of G4 and BSE49 bond energies that `rebuild` is given: see the model card."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from qmolprop.datasets.bonds import curate_bonds
from qmolprop.errors import InputError

ELECTRONIC_ENERGY = "electronic_energy"
_BOND = ["molecule", "bond_index", "bond_type"]


def read_g4(files: Sequence[Path]) -> pd.DataFrame:
    """Return the curated bonds of the one file that has G4's columns."""
    return curate_bonds(_table_with(files, "G4", [*_BOND, "fragment1", "fragment2", "bde"])).table


def read_bse49(files: Sequence[Path]) -> pd.DataFrame:
    """Return the curated bonds of the one file that has BSE49's columns. They are no enthalpies."""
    table = _table_with(files, "BSE49", [*_BOND, ELECTRONIC_ENERGY])
    table = table.assign(bde=table[ELECTRONIC_ENERGY], fragment1="", fragment2="")
    return curate_bonds(table).table.drop(columns="bde")


def _table_with(files: Sequence[Path], name: str, columns: list[str]) -> pd.DataFrame:
    try:
        found = [table for table in map(pd.read_csv, files) if set(columns) <= set(table)]
    except ValueError as error:
        raise InputError(f"A table given with -i is no CSV file: {error}") from error
    if len(found) != 1:
        raise InputError(
            f"Give one table of {name} energies with -i. Its columns are {', '.join(columns)}."
        )
    return found[0][columns]
