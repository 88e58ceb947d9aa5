"""Bonds with no computed value, for the teachers to label and the student to learn from."""

import random
from collections.abc import Iterable

import pandas as pd

from qmolprop import progress
from qmolprop.chem.homolysis import is_covered
from qmolprop.chem.molecules import skeleton
from qmolprop.chem.standardise import AS_NUMBERED, standardise
from qmolprop.datasets.drug_pka import load_drug_like_acids, load_drug_like_bases
from qmolprop.datasets.made_molecules import (
    crowded_molecule,
    halogenated_chain,
    recombined_molecules,
)
from qmolprop.datasets.melting_points import load_all_melting_points, load_enamine_melting_points
from qmolprop.datasets.solubility import load_log_p, load_water_solubility
from qmolprop.pretrained.bonds.readout import SMALL_SIZE

TAUGHT = "taught"  # the `part` and `source` of these bonds
_MAX_HEAVY_ATOMS = 50
_SMALL_PER_CROWDED, _SMALL_PER_CHAIN = 25, 80


def transfer_bonds(corpus: pd.DataFrame, n_small: int, seed: int) -> pd.DataFrame:
    """Return the bonds of molecules outside `all_levels`: real ones, and ones like its own.

    `n_small` are drawn like those of the bond table, and fewer that are crowded or halogenated.
    """
    rng, parents = random.Random(seed), corpus.query("part == 'train'").dropna(subset="bde")
    molecules = [
        *real_molecules(),
        *recombined_molecules(parents["smiles"].unique(), n_small, SMALL_SIZE, rng),
        *(crowded_molecule(rng)[0] for _ in range(n_small // _SMALL_PER_CROWDED)),
        *(halogenated_chain(rng) for _ in range(n_small // _SMALL_PER_CHAIN)),
    ]
    table = _distinct_bonds(dict.fromkeys(molecules), taken=set(corpus["skeleton"]))
    return table.assign(part=TAUGHT, source=TAUGHT)


def real_molecules() -> list[str]:
    """Return the SMILES of the largest property tables. Many are drugs or natural products."""
    loaders = (
        load_all_melting_points, load_enamine_melting_points, load_water_solubility, load_log_p,
        load_drug_like_bases, load_drug_like_acids,
    )  # fmt: skip
    return [smiles for load in loaders for smiles in load().table["smiles"]]


def _distinct_bonds(molecules: Iterable[str], taken: set[str]) -> pd.DataFrame:
    bonds = []
    for smiles in progress.track(list(molecules), "Listing bonds"):
        molecule = standardise(smiles, AS_NUMBERED)
        if molecule.mol.GetNumHeavyAtoms() > _MAX_HEAVY_ATOMS or not is_covered(molecule):
            continue
        if (key := skeleton(molecule.mol)) not in taken:
            bonds += [(smiles, key, bond.bond_index) for bond in molecule.bonds.distinct]
    return pd.DataFrame(bonds, columns=["smiles", "skeleton", "bond_index"])
