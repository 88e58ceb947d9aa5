import pytest
from rdkit import Chem

from qmolprop import InputError
from qmolprop.chem.standardise import NEUTRAL_PARENT, WHOLE_COMPOUND, standardise


@pytest.mark.parametrize(
    ("given", "parent"),
    [
        ("OCC[NH3+].[Cl-]", "NCCO"),
        ("Cl.NCCO", "NCCO"),
        ("NCCO.[H+].F[B-](F)(F)F", "NCCO"),
        ("OCC[NH3+]", "NCCO"),
        ("[H]OC([H])([2H])[CH2:4][NH2:1]", "NCCO"),
        ("NCCO.NCCO.OS(=O)(=O)O.O", "NCCO"),
        ("NCCO.OC(=O)/C=C\\C(=O)O", "NCCO"),
        ("OCC[NH3+].CC([O-])=O", "NCCO"),
        ("[K+].NCC([O-])=O", "NCC(=O)O"),
        ("[NH3+]CC([O-])=O", "NCC(=O)O"),
        ("[Na+].CC([O-])=O", "CC(=O)O"),
        ("CC([O-])=O.[NH4+]", "CC(=O)O"),
        ("[H]/N=C(/C)CCCN", "N=C(C)CCCN"),
        ("[NH3+]CCO.CCC(=O)[O-]", "NCCO"),
        ("[NH3+]CCO.OCCNC(=O)[O-]", "NCCO"),
        ("NCC(=O)O[Na]", "NCC(=O)O"),
        ("CC(=O)[O-].[NH3+]O", "NO"),
        ("C[S+](C)[O-]", "CS(C)=O"),
        ("C[S@](=O)CCI", "C[S@](=O)CCI"),
        ("[NH3+]CCS(C)=O", "NCCS(C)=O"),
        ("C[N+](=O)[O-]", "C[N+](=O)[O-]"),
        ("C[C@H]([2H])O", "CCO"),
        ("C[C@H]([NH3+])CO", "C[C@H](N)CO"),
    ],
)
def test_forms_of_one_compound(given, parent):
    assert standardise(given).smiles == Chem.CanonSmiles(parent)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("NCCO.O", "mixture"),
        ("NCCO.C1CNCCN1", "mixture"),
        ("NCCO.CO.Cl", "mixture"),
        ("CC#N.CC(=O)O", "mixture"),
        ("NCCO.[Na+].[Cl-]", "mixture"),
        ("NCCO.CC(=O)[O-].[Na+]", "mixture"),
        ("C[N+](C)(C)C.[Cl-]", "permanent ion"),
        ("[Na+].[Cl-]", "inorganic"),
        ("[CH2]CN", "radical"),
    ],
)
def test_what_has_no_neutral_parent_is_refused(given, reason):
    with pytest.raises(InputError, match=reason):
        standardise(given)


@pytest.mark.parametrize("rule", [NEUTRAL_PARENT, WHOLE_COMPOUND])
@pytest.mark.parametrize(
    "spellings",
    [
        ("CC(=O)O[Zn]OC(C)=O", "CC(=O)[O-].CC(=O)[O-].[Zn+2]"),
        ("CCN.Br", "CC[NH3+].[Br-]"),
        ("CCCC(=O)O.CN", "CCCC(=O)[O-].C[NH3+]"),
        ("CCC(=O)O[K]", "CCC(=O)[O-].[K+]"),
        ("CCC(=O)O.N", "CCC(=O)[O-].[NH4+]"),
        ("Cn1ccnc1.Cl", "Cn1cc[nH+]c1.[Cl-]", "C[n+]1cc[nH]c1.[Cl-]"),
        ("NCCC(=O)O", "[NH3+]CCC(=O)[O-]"),
        ("CCS(C)=O", "CC[S+](C)[O-]"),
        ("[Na+].NC(CCC(=O)[O-])C(=O)O", "[Na+].NC(CCC(=O)O)C(=O)[O-]"),
        ("[O-]S(=O)(=O)c1ccccc1C(=O)O.[Na+]", "OS(=O)(=O)c1ccccc1C(=O)[O-].[Na+]"),
        ("NCC(=O)O.[Na+].[OH-]", "NCC(=O)[O-].[Na+].O"),
        ("[2H]OC(=O)CC(=O)[O-].[Na+]", "[Na+].[O-]C(=O)CC(=O)O[2H]"),
    ],
)
def test_no_way_of_writing_charges_changes_the_compound(spellings, rule):
    assert len({Chem.MolToSmiles(standardise(text, rule).mol) for text in spellings}) == 1


def test_a_change_is_always_noted():
    for rule in (NEUTRAL_PARENT, WHOLE_COMPOUND):
        assert standardise("[NH3+]CCC(=O)[O-]", rule).note
        assert not standardise("C[N+](=O)[O-]", rule).note
    assert "isotope" in standardise("[13CH3]N").note


def test_an_azide_keeps_its_usual_form():
    forms = {standardise(text, WHOLE_COMPOUND).smiles for text in ("CN=[N+]=[N-]", "C[N-][N+]#N")}
    assert forms == {"CN=[N+]=[N-]"}
