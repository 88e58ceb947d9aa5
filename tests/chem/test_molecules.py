import pytest
from rdkit import Chem

from qmolprop import InputError
from qmolprop.chem.molecules import parse, skeleton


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
        ("C~CO", "query bond"),
        ("CCOC |Sg:n:1,2::ht|", "polymer"),
        ("CO |$Ts;$|", "label 'Ts'"),
        ("C1CC2CCC1" + "C1CCC(CC1)" * 16 + "C1CCC2CC1", "rings"),
    ],
    ids=range(14),
)
def test_a_refusal_gives_its_reason(smiles, reason):
    with pytest.raises(InputError, match=reason):
        parse(smiles)


def test_atom_maps_and_stereo_do_not_make_a_new_molecule():
    assert Chem.MolToSmiles(parse("[CH3:1][C@H:2]([CH3:3])O")) == "CC(C)O"
    assert skeleton(parse("C[C@H](N)CO")) == skeleton(parse("OCC(C)N"))
