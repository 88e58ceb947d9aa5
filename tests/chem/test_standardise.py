import pytest
from chemicals.identifiers import get_pubchem_db
from rdkit import Chem

from qmolprop import InputError
from qmolprop.chem.amines import amines, basic_nitrogens, conjugate_acid, nitrogen_kind
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.chem.names import INDUSTRIAL_AMINES, resolve
from qmolprop.chem.standardise import standardise


@pytest.mark.parametrize(
    ("given", "parent"),
    [
        ("OCC[NH3+].[Cl-]", "NCCO"),
        ("Cl.NCCO", "NCCO"),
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
    assert standardise(given)[0] == Chem.CanonSmiles(parent)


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
        assert standardise(conjugate_acid(mol, atom))[0] == Chem.CanonSmiles(smiles)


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


def test_the_built_in_amines_match_their_cas_numbers():
    entries = {key: get_pubchem_db().search_CAS(c.cas) for key, c in INDUSTRIAL_AMINES.items()}
    assert sum(map(bool, entries.values())) >= 30
    for key, entry in entries.items():
        assert not entry or entry.InChI_key[:14] == skeleton(parse(resolve(key)[0])), key


def test_names():
    for name in ("mea", " 141-43-5", "Ethanolamine", "2\N{EN DASH}aminoethanol"):
        assert Chem.CanonSmiles(resolve(name)[0]) == "NCCO"
    assert resolve("2-MPZ")[1] == "2-methylpiperazine"
    assert resolve("TEA")[1] == "triethanolamine"
    assert [resolve(text) for text in ("CO", "NO", "C1C")] == [("CO", ""), ("NO", ""), ("C1C", "")]
    for unknown in (
        "NA",
        "DMA",
        "none",
        "C6H6",
        "141-43-6",
        "no such compound",
        "control",
        "diaminopropane",
        "aminopropanol",
    ):
        with pytest.raises(InputError):
            parse(resolve(unknown)[0])
