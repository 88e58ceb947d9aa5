import pytest

from qmolprop.chem.ionisation import acid_kind, acidic_sites, base_kind, basic_sites
from qmolprop.chem.molecules import parse


@pytest.mark.parametrize(
    ("smiles", "bases", "acids"),
    [
        ("NCC(=O)O", ["primary amine"], ["carboxylic acid"]),
        ("Nc1ccc(cc1)S(N)(=O)=O", ["aniline"], ["aniline N-H", "sulfonamide"]),
        ("O=c1cccc[nH]1", ["pyridone oxygen"], ["aromatic N-H"]),
        ("O=C1CCC(=O)N1", [], ["imide"]),
        ("CC(=O)CC(C)=O", [], ["carbon acid"]),
        ("CS(=O)(=O)N=C(C)N", [], ["amidine N-H"]),
        ("CCNCC", ["secondary amine"], []),
        ("SCC(O)c1ccccc1O", [], ["thiol", "alcohol", "phenol"]),
    ],
)
def test_sites_and_their_kinds(smiles, bases, acids):
    mol = parse(smiles)
    assert [base_kind(mol, atom) for atom in basic_sites(mol)] == bases
    assert [acid_kind(mol, atom) for atom in acidic_sites(mol)] == acids
