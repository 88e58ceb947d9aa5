"""The bonds that a user's table asks about, as the first columns of a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.chem.bonds import first_equivalents, radicals
from qmolprop.chem.homolysis import homolytic_bonds
from qmolprop.chem.molecules import parse
from qmolprop.chem.names import resolve
from qmolprop.errors import InputError
from qmolprop.features.graphs import GraphRows, bond_sites, build_graphs
from qmolprop.tables import columns
from qmolprop.tables.rows import check_rows
from qmolprop.tables.writing import beside

KEYS = ["molecule", "bond_index", "bond_type", "fragment1", "fragment2"]


@dataclass
class BondList:
    """One line for each bond, and one for each input row that has an `error` instead."""

    table: pd.DataFrame  # `KEYS`, `error` and `taken_as`, indexed as the input
    others: pd.DataFrame  # the input's other columns, line by line
    mols: list[Chem.Mol]
    distinct: list[tuple[int, int, str]]  # molecule, site and type of each distinct bond
    place: NDArray[np.int64]  # (lines,): in `distinct`, or -1

    @property
    def molecule(self) -> NDArray[np.int64]:
        """Each line's place in `mols`, or -1."""
        return np.array([*(bond[0] for bond in self.distinct), -1])[self.place]

    def graph_rows(self) -> tuple[GraphRows, list[str]]:
        """Return the distinct bonds as a network reads them, and their types."""
        graph, site, types = zip(*self.distinct, strict=True)
        none = np.empty((len(graph), 0), dtype=np.float32)
        return GraphRows(build_graphs(self.mols), np.array(graph), none, np.array(site)), [*types]

    def with_results(self, results: dict[str, Any]) -> pd.DataFrame:
        """Return `KEYS`, the results, `error` and `taken_as`, then the input's other columns."""
        found = {name: self.table[name].array for name in KEYS} | results
        found.setdefault("error", self.table["error"].array)
        table = pd.DataFrame(found | {"taken_as": self.table["taken_as"].array}, self.table.index)
        return beside(self.others, table, results_first=True) if self.others.shape[1] else table


def list_bonds(
    given: pd.DataFrame, smiles_column: str | None, *, all_bonds: bool = False, chosen: bool = True
) -> BondList:
    """List each molecule's distinct bonds, or `all_bonds`.

    With `chosen`, a table that has a `bond_index` column gives the bonds that it names.
    """
    used = [columns.smiles_column(given, smiles_column)]
    cells = given[used[0]].tolist()
    asked: list[tuple[int | None, str]] = [(None, "")] * len(given)
    if chosen and columns.find_column(given, "bond_index") is not None:
        rows = check_rows(given.reset_index(drop=True), used[0], (), bond_task=True, names=True)
        asked = list(zip(rows["bond_index"].tolist(), rows["error"], strict=True))
        restated = map(columns.plain_name, (*KEYS[1:], "error", "taken_as"))
        used += given.columns[given.columns.map(columns.plain_name).isin(list(restated))].tolist()

    mols: list[Chem.Mol] = []
    distinct: list[tuple[int, int, str]] = []
    lines: list[tuple] = []  # input row, place in `distinct`, and the table's cells
    for number, (cell, (index, problem)) in enumerate(zip(cells, asked, strict=True)):
        try:
            smiles, name = resolve(cell)
            mol = parse(smiles)
            bonds = homolytic_bonds(mol, text := str(smiles))
            if problem or index not in (None, *(bond.bond_index for bond in bonds)):
                raise InputError(problem or "that bond would break into ions")
        except InputError as error:
            lines.append((number, -1, cell, None, None, None, None, str(error), ""))
            continue
        sites, seen, taken_as = bond_sites(mol), {}, f"{cell}: {name}" if name else ""
        has_stereo = "@" in text or "/" in text or "\\" in text
        for bond, first in zip(bonds, first_equivalents(mol, bonds), strict=True):
            if bond is first:
                seen[bond] = len(distinct), radicals(mol, bond, has_stereo)
                distinct.append((len(mols), sites[bond.bond_index], bond.bond_type))
            if (all_bonds or bond is first) if index is None else bond.bond_index == index:
                place, fragments = seen[first]
                keys = smiles, bond.bond_index, bond.bond_type, *fragments
                lines.append((number, place, *keys, "", taken_as))
        mols.append(mol)

    numbers, places, *texts = map(list, zip(*lines, strict=True)) if lines else [[]] * 9
    found: dict[str, Any] = dict(zip([*KEYS, "error", "taken_as"], texts, strict=True))
    found["bond_index"] = pd.array(found["bond_index"], "Int64")
    table, others = pd.DataFrame(found, given.index[numbers]), given.drop(columns=used)
    return BondList(table, others.iloc[numbers], mols, distinct, np.array(places, dtype=np.int64))
