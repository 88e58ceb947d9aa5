import pytest
from rdkit import Chem

from qmolprop.chem.amines import amines, basic_nitrogens, conjugate_acid, nitrogen_kind
from qmolprop.chem.molecules import parse
from qmolprop.chem.standardise import standardise


@pytest.mark.parametrize(
    ("smiles", "kinds"),
    [
        ("NCCNCCN(C)C", ["primary amine", "secondary amine", "tertiary amine"]),
        ("c1c[nH]cn1", ["aromatic"]),
        ("Nc1ccc([N+](=O)[O-])cc1", ["aniline"]),
        ("CC=NC", ["imine"]),
        ("CC(=N)N", ["amidine"]),
        ("NC(=N)N", ["guanidine"]),
        ("N", ["ammonia"]),
        *((s, []) for s in ("CC(N)=O", "CC#N", "c1cc[nH]c1", "CS(N)(=O)=O", "CN=C=O", "CN(C)N=O")),
    ],
)
def test_basic_nitrogens(smiles, kinds):
    mol = parse(smiles)
    assert [nitrogen_kind(mol, atom) for atom in basic_nitrogens(mol)] == kinds
    for atom in basic_nitrogens(mol):
        assert standardise(conjugate_acid(mol, atom)).smiles == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize(
    ("smiles", "classes", "capacity"),
    [
        ("NCCO", [("primary", False)], 0.5),
        ("CC(N)CO", [("primary", False)], 0.5),
        ("CC(C)(N)CO", [("primary", True)], 1),
        ("OCCC1CCCCN1", [("secondary", True)], 1),
        ("CC(O)CNCC(C)O", [("secondary", False)], 0.5),
        ("CN1CCNCC1", [("tertiary", False), ("secondary", False)], 1.5),
        ("CC(=O)NCc1ccncc1", [], 0),
    ],
)
def test_amine_classes(smiles, classes, capacity):
    found = amines(parse(smiles))
    assert [amine[1:] for amine in found] == classes
    assert sum(amine.capacity for amine in found) == capacity
