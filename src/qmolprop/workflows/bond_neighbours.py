"""The columns of `qmolprop bde --neighbours`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmolprop.chem.numbering import AtomNames
from qmolprop.chem.standardise import AS_NUMBERED, standardise
from qmolprop.tables.rows import Rows


def neighbour_columns(rows: Rows, points: NDArray, count: int) -> dict[str, Any]:
    """Return each neighbour's molecule, bond, DFT energy and distance. `points` are the bonds'."""
    from qmolprop.pretrained.bonds.neighbours import computed_bonds

    known, types = computed_bonds(), [row.bond.bond_type for row in rows.lines if row.bond]
    shape = len(rows.lines), count
    places, distances = np.full(shape, -1), np.full(shape, np.nan)
    places[rows.is_usable], distances[rows.is_usable] = known.most_like(
        points, np.array(types), count
    )
    columns: dict[str, Any] = {}
    for rank in range(count):
        found, name = known.table.reindex(places[:, rank]), f"neighbour{rank + 1}"
        bonds = zip(found["smiles"], found["bond_index"], places[:, rank], strict=True)
        columns[f"{name}_molecule"] = found["smiles"].to_numpy()
        columns[f"{name}_bond"] = [_bond_name(s, int(i)) if at >= 0 else None for s, i, at in bonds]
        columns[f"{name}_bde_dft"] = found["bde"].to_numpy()
        columns[f"{name}_distance"] = distances[:, rank]
    return columns


def _bond_name(smiles: str, bond_index: int) -> str:
    molecule = standardise(smiles, AS_NUMBERED)
    return "-".join(AtomNames(molecule).of_bond(molecule.bonds.by_index[bond_index]))
