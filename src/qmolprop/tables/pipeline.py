"""The one row pipeline: names to SMILES, standardisation, conditions and numbers, then bonds.

Every command and every trained model reads its rows through it, so all judge a row alike.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from qmolprop.chem.names import resolve
from qmolprop.chem.standardise import Molecule, standardise
from qmolprop.errors import InputError
from qmolprop.tables import columns
from qmolprop.tables.conditions import Condition
from qmolprop.tables.numbers import as_text
from qmolprop.tables.row_numbers import RowNumbers
from qmolprop.tables.rows import BOND_CLAIMS, Row, Rows
from qmolprop.tables.sources import TableSource

# `given` is the bond that each row's bond_index names; `homolytic` the same, if it breaks into
# radicals. The others give a line for each distinct bond of the molecule, or for each one.
BondChoice = Literal["given", "homolytic", "distinct", "all"]


class RowPipeline:
    """What one job needs from each row of `source`. Call it with any piece of that table.

    Parameters
    ----------
    standardisation : One of `chem.standardise.RULES`.
    check : Raises `InputError` for a molecule that the job does not cover.
    conditions : Those that the job uses. Any other that the table holds gets a note on each row.
    fallbacks : A condition's value for rows that give none. Without one, such a row is an error.
    descriptors, targets : Numeric columns. A row may lack a target, but no descriptor.
    """

    def __init__(
        self,
        source: TableSource,
        smiles_column: str | None,
        standardisation: str,
        *,
        check: Callable[[Molecule], None] | None = None,
        conditions: Sequence[Condition] = (),
        fallbacks: Mapping[str, float] | None = None,
        descriptors: Sequence[str] = (),
        targets: Sequence[str] = (),
        bonds: BondChoice | None = None,
    ) -> None:
        self.standardisation, self.check, self.bonds = standardisation, check, bonds
        self.molecule_heading = columns.smiles_column(source.header, smiles_column)
        required = [*descriptors, *(["bond_index"] if self.reads_bond_index else [])]
        self.numbers = RowNumbers(
            source, required, targets, conditions, fallbacks, besides=[self.molecule_heading]
        )

    @property
    def reads_bond_index(self) -> bool:
        return self.bonds in ("given", "homolytic")

    def __call__(self, chunk: pd.DataFrame) -> Rows:
        numbers, problems, notes = self.numbers.read(chunk)
        indices = numbers.pop("bond_index", None)
        claims = self._bond_claims(chunk) if self.reads_bond_index else []
        lines: list[Row] = []
        for row in self._read_molecules(chunk):
            try:
                if row.molecule is None or problems[row.position]:
                    raise InputError(row.error or problems[row.position])
                row.number_notes = notes[row.position]
                if indices is not None:
                    self._choose_bond(row, indices[row.position], *claims[row.position])
                lines += self._lines(row)
            except InputError as error:
                lines.append(Row(row.position, row.cell, error=str(error)))
        positions = np.array([row.position for row in lines], dtype=np.int64)
        return Rows(chunk, lines, {name: values[positions] for name, values in numbers.items()})

    def _read_molecules(self, chunk: pd.DataFrame) -> Iterator[Row]:
        """Yield a row for each cell. Equal molecules are one object, so that each is run once."""
        by_cell: dict[str, Row] = {}
        by_smiles: dict[str, Molecule] = {}
        for position, cell in enumerate(chunk[self.molecule_heading].tolist()):
            if isinstance(cell, str) and cell in by_cell:
                yield replace(by_cell[cell], position=position)
                continue
            row = Row(position, cell)
            try:
                smiles, row.name, remark = resolve(cell)
                molecule = standardise(smiles, self.standardisation)
                if self.check:
                    self.check(molecule)
                row.molecule = by_smiles.setdefault(molecule.smiles, molecule)
                row.molecule_notes = (remark, molecule.note)
            except InputError as error:
                row.error = str(error)
            if isinstance(cell, str):
                by_cell[cell] = replace(row)
            yield row

    def _bond_claims(self, chunk: pd.DataFrame) -> list[tuple[str, ...]]:
        """Return each row's own `bond_type` and fragments, against which its index is checked."""
        headings = (columns.find_column(chunk, name) for name in BOND_CLAIMS)
        cells = [as_text(chunk[h]).tolist() if h else [""] * len(chunk) for h in headings]
        return list(zip(*cells, strict=True))

    def _choose_bond(self, row: Row, index: float, bond_type: str, *fragments: str) -> None:
        assert row.molecule is not None
        if row.molecule.smiles != row.cell and not all(fragments):
            raise InputError("bond_index counts the bonds of a SMILES: give that, and not a name")
        row.bond = row.molecule.bonds.at_index(index, bond_type, fragments)
        if self.bonds == "homolytic" and row.bond not in row.molecule.bonds.homolytic:
            raise InputError("that bond would break into ions")

    def _lines(self, row: Row) -> list[Row]:
        if self.bonds not in ("distinct", "all"):
            return [row]
        assert row.molecule is not None
        bonds = row.molecule.bonds
        listed = bonds.distinct if self.bonds == "distinct" else bonds.homolytic
        read = row.name, row.molecule_notes, row.number_notes
        return [Row(row.position, row.cell, row.molecule, bond, *read) for bond in listed]
