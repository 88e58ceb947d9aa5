import pytest
from chemicals.identifiers import get_pubchem_db
from rdkit import Chem

from qmolprop import InputError
from qmolprop.chem import opsin
from qmolprop.chem.abbreviations import ABBREVIATIONS
from qmolprop.chem.industrial_amines import INDUSTRIAL_AMINES
from qmolprop.chem.molecules import parse, skeleton
from qmolprop.chem.names import resolve


def test_the_built_in_amines_match_their_cas_numbers():
    entries = {key: get_pubchem_db().search_CAS(c.cas) for key, c in INDUSTRIAL_AMINES.items()}
    assert sum(map(bool, entries.values())) >= 30
    for key, entry in entries.items():
        assert not entry or entry.InChI_key[:14] == skeleton(parse(resolve(key).smiles)), key


def test_names():
    for name in ("mea", " 141-43-5", "Ethanolamine", "2\N{EN DASH}aminoethanol"):
        assert Chem.CanonSmiles(resolve(name).smiles) == "NCCO"
    assert resolve("2-MPZ").name == "2-methylpiperazine"
    assert resolve("TEA").name == "triethanolamine"
    assert [resolve(text).smiles for text in ("CO", "NO", "C1C")] == ["CO", "NO", "C1C"]
    for unknown in (
        "NA",
        "InChI=1S/C5H10/c1-2-4-5-3-1",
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
            parse(resolve(unknown).smiles)


@pytest.mark.parametrize(
    "smiles", ["CC(=O)NC", "NC(=O)CNC(=O)CN", "O=c1cccc[nH]1", "NC(N)=S", "C[C@H](N)C(=O)O"]
)
def test_an_inchi_gives_back_the_usual_tautomer(smiles):
    assert resolve(Chem.MolToInchi(parse(smiles))).smiles == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize("name", ["polyethylenimine", "poly(vinyl alcohol)", "polystyrene"])
def test_a_polymer_is_not_its_monomer(name):
    with pytest.raises(InputError):
        resolve(name)


def test_an_abbreviation_that_may_be_a_smiles_says_how_it_was_read():
    assert "SMILES of CH5NS, not as an abbreviation" in resolve("SCN").note
    assert resolve("NCCO").note == ""
    with pytest.raises(InputError, match="no known abbreviation") as refusal:
        resolve("PFBS")
    assert "valence" not in str(refusal.value)


needs_opsin = pytest.mark.skipif(not opsin.is_installed(), reason="needs Java")


@needs_opsin
def test_each_abbreviation_has_the_structure_of_its_name():
    for abbreviations, (name, smiles) in ABBREVIATIONS.items():
        assert Chem.CanonSmiles(opsin.systematic_name_to_smiles(name)) == Chem.CanonSmiles(smiles)
        assert {resolve(each).smiles for each in abbreviations} == {smiles}


@needs_opsin
def test_a_systematic_name_is_read_after_any_failure():
    for unread in ("aminofoobarol", "(R)-3-ethylpentan-3-amine", "ethyl\x00amine"):
        with pytest.raises(InputError, match="no known name"):
            resolve(unread)
    with pytest.raises(InputError, match="ambiguous"):
        resolve("dipentylpiperazine")
    assert opsin.systematic_name_to_smiles("krypton") == "[Kr]"
    found = resolve("5-(Hexylamino)\N{EN DASH}2-methylpentan-2-ol")
    assert Chem.CanonSmiles(found.smiles) == "CCCCCCNCCCC(C)(C)O"
    assert "OPSIN" in found.note


def test_without_opsin_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(opsin, "is_installed", lambda: False)
    with pytest.raises(InputError, match="`names` extra"):
        resolve("5-(hexylamino)-2-methylpentan-2-ol")


@pytest.mark.parametrize(
    ("typed", "meant"), [("piperzine", "piperazine"), ("ibuprofne", "ibuprofen"), ("MDAE", "MDEA")]
)
def test_a_misspelt_name_gets_a_suggestion_and_no_value(typed, meant):
    with pytest.raises(InputError, match=f"did you mean .*{meant}"):
        resolve(typed)
