import numpy as np
import pytest
from rdkit import Chem

from qmolprop.chem.depiction import lay_out
from qmolprop.chem.numbering import AtomNames
from qmolprop.chem.standardise import NUMBERED_OR_PARENT, standardise
from tests.samples import AWKWARD, respellings


def bond_names(smiles, drawn=None):
    molecule = standardise(smiles, NUMBERED_OR_PARENT)
    names = AtomNames(molecule, drawn or smiles)
    return sorted("-".join(names.of_bond(bond)) for bond in molecule.bonds.homolytic)


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        ("OCF", "C2-F3 C2-H C2-H O1-C2 O1-H"),
        ("[H]OC([H])F", "C3-F5 C3-H C3-H4 O2-C3 O2-H1"),
        ("[OH:7][CH2:5][F:1]", "C5-H C5-H C5-O7 F1-C5 O7-H"),
        ("[Na+].[O-]C=O", "C3-H O2-C3 O2-H"),
        ("O=CO[K]", "C2-H C2-O3 O3-H"),
        ("[Cl-].[NH3+]O", "N2-H N2-H N2-O3 O3-H"),
        ("Cl.[nH]1cccn1", "C3-H C4-H C5-H N2-H"),
        ("Cl.n1ccc[nH]1", "C3-H C4-H C5-H N6-H"),
        ("[H]/N=C/F", "C3-F4 C3-H N2-H1"),
        ("[OH:1][F:1]", "O1-F2 O1-H"),
        ("[Na+].[O-:9][CH:7]=[O:8]", "C7-H C7-O9 O9-H"),
        ("F[S+]([O-])Cl", "F1-S2 S2-Cl4"),
    ],
)
def test_atoms_are_counted_as_written(smiles, expected):
    assert bond_names(smiles) == expected.split()


@pytest.mark.parametrize("smiles", [*AWKWARD, "c1c[nH]cn1", "c1nn[nH]n1", "Cc1nc2ccccc2[nH]1"])
def test_another_spelling_gets_the_names_of_the_one_drawn(smiles):
    for drawn in respellings(smiles):
        assert bond_names(smiles, drawn) == bond_names(drawn)


def test_no_two_atoms_of_morphine_are_drawn_on_one_spot():
    mol = Chem.MolFromSmiles("CN1CC[C@]23c4c5ccc(O)c4O[C@H]2[C@@H](O)C=C[C@H]3[C@H]1C5")
    lay_out(mol)
    assert np.sort(Chem.Get3DDistanceMatrix(mol))[:, 1].min() > 0.64
