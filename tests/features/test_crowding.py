import pandas as pd
from rdkit import Chem

from qmolprop.features.crowding import nearby_branches
from qmolprop.features.graph_rows import graph_rows
from tests.samples import MOLECULES, bond_rows

CROWDED = [
    "FC(F)(F)C(Cl)(C(F)(F)F)C(F)F",
    "CC(C)(C)C(C)(C)C",
    "Cc1cc(C(C)(C)C)c(O)c(C(C)(C)C)c1",
    "C/C=C\\C(C)C1CCCC1C",
]


def by_distances(smiles, bond_index):
    mol = Chem.MolFromSmiles(smiles)
    bond = Chem.AddHs(mol).GetBondWithIdx(bond_index)
    ends = [i for i in (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) if i < mol.GetNumAtoms()]
    is_near = Chem.GetDistanceMatrix(mol)[ends].min(axis=0) <= 2
    near = (atom for atom in mol.GetAtoms() if is_near[atom.GetIdx()])
    return sum(max(sum(n.GetSymbol() != "F" for n in atom.GetNeighbors()) - 2, 0) for atom in near)


def test_branches_equal_those_counted_by_distance():
    small_ring = Chem.MolFromSmarts("[r3,r4]")
    molecules = [s for s in MOLECULES if not Chem.MolFromSmiles(s).HasSubstructMatch(small_ring)]
    bonds = bond_rows([*molecules, *CROWDED])
    table = pd.DataFrame({"smiles": bonds["molecule"], "bond_index": bonds["bond_index"]})
    expected = [by_distances(*bond) for bond in table.itertuples(index=False)]
    assert max(expected) >= 4
    assert nearby_branches(graph_rows(table)).tolist() == expected
