"""Made-up data, and plain references that the tests compare the fast code with."""

from itertools import product

import pandas as pd
from rdkit import Chem

_STEMS = ["C", "CC", "CCC", "CC(C)", "CCCCC", "C1CCCC1", "c1ccccc1", "C=CC", "FC(F)(F)C", "COCC"]
_ENDS = ["N", "O", "NC", "C(=O)O", "C#N", "Cl", "S", "N(C)CCO"]
MOLECULES = [stem + end for stem, end in product(_STEMS, _ENDS)]

AWKWARD = [
    "NCCO",
    "C[C@H](N)C(=O)O",
    "C/C=C\\C(=O)OC",
    "C/C(Cl)=C(/F)CO",
    "C[C@H]1CC[C@@H](O)C1",
    "O[C@H]1CCCC[C@@H]1N",
    "C[C@]12CC[C@H](C1)C(C)(C)C2=O",
    "O=[N+]([O-])c1ccc2[nH]ccc2c1",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CC(C)Cc1ccc(cc1)[C@@H](C)C(=O)O",
    "OC(=O)C(F)(F)C(F)(F)C(F)(F)C(F)(F)F",
    "C[S@](=O)CCI",
    "[H]/N=C(/C)CO",
]


def respellings(smiles, n=4):
    return list(Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), n, randomSeed=1))


def mirrored(smiles):
    return smiles.replace("@@", "!").replace("@", "@@").replace("!", "@")


def slow_radicals(smiles, bond_index):
    """Break a bond of the molecule with all its hydrogens, and sanitise what is left."""
    mol = Chem.RWMol(Chem.AddHs(Chem.MolFromSmiles(smiles)))
    Chem.Kekulize(mol, clearAromaticFlags=True)
    bond = mol.GetBondWithIdx(bond_index)
    ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
    mol.RemoveBond(*ends)
    for index in ends:
        mol.GetAtomWithIdx(index).SetNoImplicit(True)
        mol.GetAtomWithIdx(index).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    Chem.SanitizeMol(mol)
    return sorted(Chem.CanonSmiles(part) for part in Chem.MolToSmiles(mol).split("."))


def bond_rows(molecules):
    """Every acyclic single bond, with a made-up energy that depends on its atoms."""
    rows = []
    for smiles in molecules:
        for bond in Chem.AddHs(Chem.MolFromSmiles(smiles)).GetBonds():
            if bond.GetBondType() == Chem.BondType.SINGLE and not bond.IsInRing():
                atoms = bond.GetBeginAtom(), bond.GetEndAtom()
                kind = "-".join(sorted(atom.GetSymbol() for atom in atoms))
                energy = 120 - sum(a.GetAtomicNum() + 2 * a.GetDegree() for a in atoms)
                index = bond.GetIdx()
                rows.append((smiles, index, kind, *slow_radicals(smiles, index), float(energy)))
    columns = ["molecule", "bond_index", "bond_type", "fragment1", "fragment2", "bde"]
    return pd.DataFrame(rows, columns=columns)
