import pytest
from rdkit import Chem

from qmolprop.chem.bonds import MoleculeBonds, breakable_bonds, radicals
from qmolprop.chem.molecules import parse
from tests.samples import AWKWARD, MOLECULES, bond_rows, respellings


@pytest.mark.parametrize("molecule", AWKWARD + MOLECULES[::9])
def test_bonds_and_radicals_match_the_molecule_with_its_hydrogens(molecule):
    for smiles in [molecule, *respellings(molecule, 2)]:
        mol = parse(smiles)
        ours = [
            [bond.bond_index, bond.bond_type, *sorted(map(Chem.CanonSmiles, radicals(mol, bond)))]
            for bond in breakable_bonds(mol)
        ]
        assert ours == bond_rows([smiles]).iloc[:, 1:5].to_numpy().tolist()


def test_equivalent_bonds_map_to_the_first():
    mol = parse("CC(C)O")
    firsts = MoleculeBonds(mol).first_equivalent.values()
    assert [bond.bond_index for bond in firsts] == [0, 0, 2, 3, 3, 3, 6, 3, 3, 3, 10]
