"""A piece of a user's table, ready for a model, and the way back from results to its rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.chem.bonds import Bond
from qmolprop.chem.standardise import Molecule

BOND_CLAIMS = ("bond_type", "fragment1", "fragment2")  # what a table may say of its bond_index
BOND_KEYS = ("molecule", "bond_index", *BOND_CLAIMS)


@dataclass(slots=True)
class Row:
    """One line of a result: a molecule, one of its bonds, or an `error`."""

    position: int  # in the piece of input
    cell: object  # the molecule as given
    molecule: Molecule | None = None
    bond: Bond | None = None
    name: str = ""  # the compound that a name was taken for
    molecule_notes: tuple[str, ...] = ()  # on how it was read, and what standardising changed
    number_notes: tuple[str, ...] = ()
    error: str = ""


@dataclass
class Rows:
    """The lines that a piece of input gives. `numbers` has a value for each line, by name."""

    given: pd.DataFrame
    lines: list[Row]
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)

    @cached_property
    def molecules(self) -> list[Molecule]:
        """The distinct molecules of the usable lines, in order of appearance."""
        return list(dict.fromkeys(row.molecule for row in self.lines if row.molecule))

    @cached_property
    def molecule_numbers(self) -> NDArray[np.int64]:
        """Each line's place in `molecules`, or -1 if it has an error."""
        place: dict[Molecule | None, int] = {m: n for n, m in enumerate(self.molecules)}
        return np.array([place.get(row.molecule, -1) for row in self.lines], dtype=np.int64)

    @cached_property
    def bond_numbers(self) -> NDArray[np.int64]:
        """Each line's place among the distinct bonds of all `molecules`, or -1."""
        pairs = (
            (molecule, bond) for molecule in self.molecules for bond in molecule.bonds.distinct
        )
        place = {pair: number for number, pair in enumerate(pairs)}
        numbers = [
            place[row.molecule, row.molecule.bonds.first_equivalent[row.bond]]
            if row.molecule and row.bond
            else -1
            for row in self.lines
        ]
        return np.array(numbers, dtype=np.int64)

    @property
    def is_usable(self) -> NDArray[np.bool_]:
        return self.molecule_numbers >= 0

    @property
    def errors(self) -> list[str]:
        return [row.error for row in self.lines]

    def by_position(self) -> Iterator[list[int]]:
        """Yield the numbers of each input row's lines."""
        runs = groupby(range(len(self.lines)), lambda number: self.lines[number].position)
        return (list(numbers) for _, numbers in runs)

    def notes(self, *more: Iterable[str], with_names: bool = False) -> list[str]:
        """Return each usable line's notes and any `more` as one text; first, what a name meant."""
        texts = []
        for row, *added in zip(self.lines, *more, strict=True):
            taken_as = f"taken as {row.name}" if with_names and row.name else ""
            texts.append(
                ""
                if row.error
                else "; ".join(
                    filter(None, (taken_as, *row.molecule_notes, *row.number_notes, *added))
                )
            )
        return texts

    def table(self, of_bonds: bool) -> pd.DataFrame:
        """Return `smiles` and the numbers of each line; for bonds, `bond_index` and `bond_type`."""
        columns: dict[str, Any] = {
            "smiles": [row.molecule.smiles if row.molecule else "" for row in self.lines]
        }
        if of_bonds:
            columns["bond_index"] = [row.bond.bond_index if row.bond else -1 for row in self.lines]
            columns["bond_type"] = [row.bond.bond_type if row.bond else "" for row in self.lines]
        return pd.DataFrame(columns | self.numbers)

    def bond_keys(self) -> dict[str, Any]:
        """Return the columns `BOND_KEYS`. A line with an error has only the molecule as given."""
        cells = [
            (
                row.molecule.smiles,
                bond.bond_index,
                bond.bond_type,
                *row.molecule.bonds.radicals(bond),
            )
            if row.molecule and (bond := row.bond)
            else (row.cell, None, None, None, None)
            for row in self.lines
        ]
        columns: dict[str, Any] = {
            name: [line[place] for line in cells] for place, name in enumerate(BOND_KEYS)
        }
        return columns | {"bond_index": pd.array(columns["bond_index"], "Int64")}

    def input_rows(self) -> pd.DataFrame:
        """Return the input's row for each line."""
        return self.given.iloc[[row.position for row in self.lines]]
