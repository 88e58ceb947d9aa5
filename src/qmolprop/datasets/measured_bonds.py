"""iBonD's measured bond energies, which name their bond by its two radicals alone."""

import pandas as pd

from qmolprop.chem.bonds import radicals, same_radicals
from qmolprop.chem.homolysis import homolytic_bonds
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets import downloads
from qmolprop.datasets.curation import Curated
from qmolprop.errors import InputError


def load_measured_bonds() -> Curated:
    """Return `smiles`, `bond_index`, `bond_type`, `skeleton` and the measured `bde`."""
    raw = pd.read_csv(downloads.MEASURED_BONDS.fetch())
    found = [_locate(*row) for row in raw[["Compound", "Radical1", "Radical2"]].to_numpy()]
    table = pd.DataFrame(found, columns=["bond_index", "bond_type", "skeleton", "problem"])
    curated = Curated(table.assign(smiles=raw["Compound"], bde=raw["BDE"]))
    curated.drop_problems()
    curated.drop(curated.table["bde"].isna(), "no value")
    return curated


def _locate(smiles: str, *fragments: str) -> tuple[int, str, str, str]:
    try:
        mol = parse(smiles)
        bonds = homolytic_bonds(mol, smiles)
    except InputError:
        return -1, "", "", "not a neutral, closed-shell molecule of the covered elements"
    for bond in bonds:
        if same_radicals(radicals(mol, bond), fragments):
            return bond.bond_index, bond.bond_type, skeleton(mol), ""
    return -1, "", "", "no acyclic single bond gives these radicals"
