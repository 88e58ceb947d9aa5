"""The likely site of hydrogen abstraction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qmolprop.chem.bonds import HYDROGEN
from qmolprop.chem.homolysis import is_covered
from qmolprop.chem.standardise import Molecule
from qmolprop.features.graph_rows import distinct_bond_rows
from qmolprop.features.graphs import Graphs

WEAKEST_BOND = "weakest_bond_kcal_mol"
_ABSTRACTED = ("C-H", "H-N")


def weakest_hydrogens(molecules: Sequence[Molecule], graphs: Graphs) -> dict[str, Any]:
    """Return columns with each molecule's weakest C-H or N-H bond, and the radical it leaves."""
    from qmolprop.pretrained.bonds.model import shipped_bond_model

    covered = [number for number, molecule in enumerate(molecules) if is_covered(molecule)]
    own_graphs = graphs.take(np.array(covered, dtype=np.int64))
    rows = distinct_bond_rows([molecules[number] for number in covered], own_graphs)
    energies = shipped_bond_model().estimate(rows)["bde"]
    bonds = [(number, bond) for number in covered for bond in molecules[number].bonds.distinct]
    weakest = np.full(len(molecules), -1)
    types: list[str | None] = [None] * len(molecules)
    radicals = types.copy()
    for row in np.argsort(energies.values.round(2), kind="stable"):  # of equals, the first
        number, bond = bonds[row]
        if weakest[number] < 0 and bond.bond_type in _ABSTRACTED:
            weakest[number], types[number] = row, bond.bond_type
            (radicals[number],) = set(molecules[number].bonds.radicals(bond)) - {HYDROGEN}
    found = {"weakest_bond": types, "weakest_bond_radical": radicals}
    return found | energies.take(weakest).columns(WEAKEST_BOND)
