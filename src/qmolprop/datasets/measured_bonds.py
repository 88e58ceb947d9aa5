"""iBonD's measured bond energies, which name their bond by its two radicals alone."""

import pandas as pd

from qmolprop.chem.bonds import same_radicals
from qmolprop.chem.homolysis import check_homolysis
from qmolprop.chem.molecules import skeleton
from qmolprop.chem.standardise import AS_NUMBERED, standardise
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.errors import InputError

MEASURED_BONDS = Source(
    f"{GITHUB}/pstjohn/bde_model_methods/95ddf051c684862799d05000e39637e6418b19ec/ibond",
    "BDE_DB.csv",
    "e3432075eac63a1a11b8d6027c0b9be4d2d1b5c0c6a1ea9992e4abe478571dc9",
)


def load_measured_bonds() -> Curated:
    """Return `smiles`, `bond_index`, `bond_type`, `skeleton` and the measured `bde`."""
    raw = pd.read_csv(MEASURED_BONDS.fetch())
    found = [_locate(*row) for row in raw[["Compound", "Radical1", "Radical2"]].to_numpy()]
    table = pd.DataFrame(found, columns=["bond_index", "bond_type", "skeleton", "problem"])
    curated = Curated(table.assign(smiles=raw["Compound"], bde=raw["BDE"]))
    curated.drop_problems()
    curated.drop(curated.table["bde"].isna(), "no value")
    return curated


def _locate(smiles: str, *fragments: str) -> tuple[int, str, str, str]:
    try:
        molecule = standardise(smiles, AS_NUMBERED)
        check_homolysis(molecule)
    except InputError:
        return -1, "", "", "not a neutral, closed-shell molecule of the covered elements"
    for bond in molecule.bonds.distinct:
        if same_radicals(molecule.bonds.radicals(bond), fragments):
            return bond.bond_index, bond.bond_type, skeleton(molecule.mol), ""
    return -1, "", "", "no acyclic single bond gives these radicals"
