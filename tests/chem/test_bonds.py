import pytest
from rdkit import Chem

from qmolprop import InputError
from qmolprop.chem.bonds import breakable_bonds, first_equivalents, radicals
from qmolprop.chem.molecules import parse, skeleton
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
    firsts = first_equivalents(mol, breakable_bonds(mol))
    assert [bond.bond_index for bond in firsts] == [0, 0, 2, 3, 3, 3, 6, 3, 3, 3, 10]


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("", "no SMILES"),
        (None, "no SMILES"),
        ("C C O", "space"),
        ("CCO\N{LATIN SMALL LETTER E WITH ACUTE}", "character"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("C1CC", "cannot be parsed"),
        ("*CC", "wildcard"),
        ("[H][H]", "hydrogen"),
        ("C" * 301, "limit"),
        ("C" * 10**6, "limit"),
    ],
    ids=range(10),
)
def test_a_refusal_gives_its_reason(smiles, reason):
    with pytest.raises(InputError, match=reason):
        parse(smiles)


def test_atom_maps_and_stereo_do_not_make_a_new_molecule():
    assert Chem.MolToSmiles(parse("[CH3:1][C@H:2]([CH3:3])O")) == "CC(C)O"
    assert skeleton(parse("C[C@H](N)CO")) == skeleton(parse("OCC(C)N"))
