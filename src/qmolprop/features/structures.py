"""The feature sets that need a 3D structure, for the rows of a table."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop import progress
from qmolprop.abinitio import descriptors
from qmolprop.chem.conformers import Conformers, find_conformers
from qmolprop.chem.molecules import parse
from qmolprop.chem.standardise import AS_NUMBERED, standardise
from qmolprop.errors import InputError, require_extra
from qmolprop.features.graph_rows import GraphRows
from qmolprop.parallel import run_jobs


class StructureFeatures(NamedTuple):
    """`describe` gives `width` values for each bond, and needs these optional `modules`."""

    describe: Callable[[Conformers, descriptors.Pairs], NDArray]
    width: int
    modules: tuple[str, ...] = ()


STRUCTURE_FEATURES = {
    "geometry": StructureFeatures(descriptors.geometry_descriptors, 9),
    "xtb": StructureFeatures(descriptors.xtb_descriptors, 13, ("tblite", "ase")),
    "active-space": StructureFeatures(descriptors.active_space_descriptors, 9, ("pyscf",)),
}
MAX_HEAVY_ATOMS = 60
_CONFORMERS = 10


def structure_features(table: pd.DataFrame, names: list[str]) -> NDArray[np.float32]:
    """Return the named descriptors of each row's bond; NaN where a calculation fails."""
    require_extra(
        "abinitio", *(module for name in names for module in STRUCTURE_FEATURES[name].modules)
    )
    members, bonds = table.groupby("smiles", sort=False).indices, table["bond_index"].to_numpy()
    jobs = (partial(_describe, s, bonds[rows].tolist(), names) for s, rows in members.items())
    blocks = list(progress.track(run_jobs(jobs), "3D descriptors", len(members)))
    return np.vstack(blocks).astype(np.float32)[np.argsort(np.concatenate(list(members.values())))]


def with_positions(graphs: GraphRows, table: pd.DataFrame) -> GraphRows:
    """Return `graph_rows(table)` with each heavy atom's place in the lowest conformer, or NaN."""
    distinct = table["smiles"].unique()
    jobs = run_jobs(partial(_heavy_positions, smiles) for smiles in distinct)
    positions = np.vstack(list(progress.track(jobs, "Conformers", len(distinct))))
    return replace(graphs, graphs=replace(graphs.graphs, positions=positions.astype(np.float32)))


def _heavy_positions(smiles: str) -> NDArray:
    mol = parse(smiles)
    try:
        found = find_conformers(_small_enough(mol), 3)
    except InputError:
        return np.full((mol.GetNumHeavyAtoms(), 3), np.nan)
    return found.positions[0, found.numbers > 1]


def _describe(smiles: str, bonds: list[int], names: list[str]) -> NDArray:
    try:
        found = find_conformers(_small_enough(standardise(smiles, AS_NUMBERED).mol), _CONFORMERS)
        ranks = list(Chem.CanonicalRankAtoms(found.mol, breakTies=False))

        def ends(index: int) -> tuple[int, int]:
            bond = found.mol.GetBondWithIdx(index)
            first, second = sorted(
                (bond.GetBeginAtom(), bond.GetEndAtom()),
                key=lambda a: (-a.GetAtomicNum(), a.GetTotalNumHs(True), ranks[a.GetIdx()]),
            )
            return first.GetIdx(), second.GetIdx()

        # Equivalent bonds differ within a conformer, and which is which depends on the spelling.
        kinds: dict[frozenset, list[tuple[int, int]]] = {}
        for pair in map(ends, range(found.mol.GetNumBonds())):
            kinds.setdefault(frozenset(ranks[atom] for atom in pair), []).append(pair)
        wanted = [kinds[frozenset(ranks[atom] for atom in ends(index))] for index in bonds]
        pairs = list(dict.fromkeys(pair for group in wanted for pair in group))
        values = np.hstack([STRUCTURE_FEATURES[name].describe(found, pairs) for name in names])
        return np.array([values[list(map(pairs.index, group))].mean(axis=0) for group in wanted])
    except InputError:
        return np.full((len(bonds), sum(STRUCTURE_FEATURES[name].width for name in names)), np.nan)


def _small_enough(mol: Chem.Mol) -> Chem.Mol:
    if mol.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS or len(Chem.GetMolFrags(mol)) > 1:
        raise InputError("too large, or no single molecule")
    return mol
