"""Larger training molecules, made by attaching a group far from the bonds that keep their labels.

The bond table stops at ten heavy atoms. A network that has never seen a distant group does not
know that it hardly matters, and drifts on large molecules; these examples show it.
"""

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop.chem.bonds import breakable_bonds
from qmolprop.chem.molecules import parse

_SP3_CH = Chem.MolFromSmarts("[CX4;!H0;!$(C~[!#6]);!r3;!r4]")
_ANY_CH = Chem.MolFromSmarts("[#6;!H0;X4,a]")
_FLUOROALKYL_END = Chem.MolFromSmarts("FC(F)(F)[CX4]")
_FLUOROALKYLS = [
    "C(F)(F)" * length + end
    for length in range(1, 7)
    for end in ("F", "F", "C(F)(F)F", "C(=O)O", "CCO", "OC(F)(F)F", "S(=O)(=O)O")
    if length > 2 or end == "F"
]


def graft_groups(table: pd.DataFrame, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Join up to `n` molecules, at an alkyl C-H, to another of the table's molecules.

    Bonds four or more bonds from that carbon keep their labels.
    """
    molecules = table["smiles"].unique()
    pieces = []
    for smiles in rng.permutation(molecules):
        mol, group = parse(smiles), parse(rng.choice(molecules))
        sites, roots = mol.GetSubstructMatches(_SP3_CH), group.GetSubstructMatches(_ANY_CH)
        if sites and roots:
            site, kept = max(
                ((site, _far_bonds(mol, site, 4)) for (site,) in sites), key=lambda s: len(s[1])
            )
            if len(kept) >= 4:
                (root,) = roots[rng.integers(len(roots))]
                pieces += _graft(smiles, mol, site, None, group, root, kept)
                if (n := n - 1) == 0:
                    break
    return _with_labels(pieces, table)


def graft_fluoroalkyls(table: pd.DataFrame, copies: int, rng: np.random.Generator) -> pd.DataFrame:
    """Lengthen each alkyl CF3 group into `copies` perfluorinated chains.

    A perfluoroalkyl group acts much as the fluorine it replaces, so bonds two or more bonds from
    that carbon keep their labels.
    """
    pieces = []
    for smiles in table["smiles"].unique():
        mol = parse(smiles)
        ends = mol.GetSubstructMatches(_FLUOROALKYL_END)
        if ends and smiles.count("F") >= 5:
            for chain in rng.choice(_FLUOROALKYLS, copies, replace=False):
                fluorine, site, *_ = ends[rng.integers(len(ends))]
                kept = _far_bonds(mol, site, 2)
                pieces += _graft(smiles, mol, site, fluorine, parse(str(chain)), 0, kept)
    return _with_labels(pieces, table)


def _far_bonds(mol: Chem.Mol, site: int, distance: int) -> list:
    far = Chem.GetDistanceMatrix(mol)[site] >= distance
    return [b for b in breakable_bonds(mol) if far[b.begin] and (b.end is None or far[b.end])]


def _graft(
    smiles: str,
    mol: Chem.Mol,
    site: int,
    leaving: int | None,
    group: Chem.Mol,
    root: int,
    kept: list,
) -> list[tuple[str, int, str, int]]:
    """Return `(smiles, bond index, grafted SMILES, its bond index)` for each kept bond."""
    joined = Chem.RWMol(Chem.CombineMols(mol, group))
    for atom in joined.GetAtoms():
        atom.SetIntProp("origin", atom.GetIdx())
    ends = site, mol.GetNumAtoms() + root
    for atom in map(joined.GetAtomWithIdx, ends):
        atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
        atom.SetNumExplicitHs(0)
        atom.SetNoImplicit(False)
    joined.AddBond(*ends, Chem.BondType.SINGLE)
    if leaving is not None:
        joined.RemoveAtom(leaving)
    Chem.SanitizeMol(joined)
    grafted = Chem.MolToSmiles(joined)
    order = joined.GetPropsAsDict(True, True)["_smilesAtomOutputOrder"]
    origin = [joined.GetAtomWithIdx(index).GetIntProp("origin") for index in order]
    result = parse(grafted)
    if result.GetNumAtoms() != len(origin):  # a stereo-defining hydrogen was dropped
        return []
    index = {
        frozenset((origin[b.begin], None if b.end is None else origin[b.end])): b.bond_index
        for b in breakable_bonds(result)
    }
    return [(smiles, b.bond_index, grafted, index[frozenset((b.begin, b.end))]) for b in kept]


def _with_labels(pieces: list[tuple[str, int, str, int]], table: pd.DataFrame) -> pd.DataFrame:
    keys = ["smiles", "bond_index"]
    rows = pd.DataFrame(pieces, columns=[*keys, "grafted", "index"]).merge(table, on=keys)
    return rows.drop(columns=keys).rename(columns={"grafted": "smiles", "index": "bond_index"})
