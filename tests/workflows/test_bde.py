import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import qmolprop
from qmolprop import InputError, predict_bde
from qmolprop.datasets.curation import Curated
from qmolprop.pretrained.bonds import neighbours
from qmolprop.tables import streaming
from tests.samples import AWKWARD, MOLECULES, bond_rows, mirrored, respellings

ENERGIES = ["bde_pred", "bdfe_pred", "bde_lower", "bde_upper"]


@pytest.mark.parametrize(
    ("smiles", "bond_type", "measured"),
    [
        ("CC", "C-C", 90.2),
        ("CO", "H-O", 105.2),
        ("Cc1ccccc1", "C-H", 89.7),
        ("c1ccccc1", "C-H", 112.9),
        ("CCI", "C-I", 55.8),
    ],
)
def test_textbook_bonds(smiles, bond_type, measured):
    bonds = predict_bde(smiles)
    assert bonds["bde_pred"][bonds["bond_type"] == bond_type].min() == pytest.approx(
        measured, abs=3.5
    )
    assert (bonds["bdfe_pred"] < bonds["bde_pred"]).all()
    assert bonds["bde_pred"].between(bonds["bde_lower"], bonds["bde_upper"]).all()


def test_all_bonds_lists_each_with_its_equivalents_value():
    molecules = ["CC(C)CO", "C[C@H](N)C(=O)O", "Cc1cc[nH]c1"]
    every, distinct = predict_bde(molecules, all_bonds=True), predict_bde(molecules)
    keys = ["molecule", "bond_index", "bond_type", "fragment1", "fragment2"]
    assert every[keys].to_numpy().tolist() == bond_rows(molecules)[keys].to_numpy().tolist()
    first = every.drop_duplicates(["molecule", "fragment1", "fragment2", "bde_pred"])
    pd.testing.assert_frame_equal(first.reset_index(drop=True), distinct)


@pytest.mark.parametrize(
    "forms",
    [
        *([smiles, *respellings(smiles), mirrored(smiles)] for smiles in AWKWARD),
        ["CCO", "[H]OC([H])([H])C", "[CH3:1][CH2:2][OH:3]", " OCC\t"],
        ["Cc1ccccc1", "CC1=CC=CC=C1"],
        ["CS(C)=O", "C[S+](C)[O-]"],
        ["CS(C)(=O)=O", "C[S+2](C)([O-])[O-]"],
        ["CP(C)(C)=S", "C[P+](C)(C)[S-]"],
        ["CN=[N+]=[N-]", "C[N-][N+]#N", "CN=N#N"],
        ["CN(=O)=O", "C[N+](=O)[O-]"],
    ],
)
def test_any_spelling_and_the_mirror_image_agree(forms):
    first, *others = (predict_bde(smiles).sort_values("bde_pred")[ENERGIES] for smiles in forms)
    for other in others:
        np.testing.assert_allclose(other, first, atol=2e-3, equal_nan=False)


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("C[N+](C)(C)C.[Cl-]", "permanent ion"),
        ("[CH2]C", "radical"),
        ("C[N+](C)(C)CC(=O)[O-]", "zwitterion"),
        ("[2H]C([2H])([2H])N.Cl", "deuterium"),
        ("O1OOO1", "ring bonds are left out"),
        ("CCO.O", "mixture"),
        ("C[Sn](C)(C)C", "Sn"),
        ("C[Se]C", "Se is not"),
        ("[2H]OC", "deuterium"),
        ("O=C=O", "no acyclic single bond"),
        ("C1C", "invalid"),
        (None, "no SMILES"),
    ],
)
def test_a_refused_molecule_keeps_its_row_and_gets_a_reason(smiles, reason):
    table = predict_bde(["C", smiles, "N"])
    assert table["bond_type"][[0, 2]].tolist() == ["C-H", "H-N"]
    assert reason in table["error"][1]
    assert table.loc[1, ENERGIES].isna().all()
    assert not table["in_domain"][1]


def test_intervals_widen_and_flags_fall_away_from_the_data():
    table = predict_bde(["CCCC", "CSI", "C" * 60]).assign(
        width=lambda t: t["bde_upper"] - t["bde_lower"]
    )
    butane, iodide, wax = (rows for _, rows in table.groupby("molecule", sort=False))
    unseen = iodide[iodide["bond_type"] == "I-S"].iloc[0]
    assert butane["in_domain"].all()
    assert not unseen["in_domain"]
    assert unseen["width"] > 10 * butane["width"].max()
    assert not wax["in_domain"].any()
    assert wax["width"].mean() > butane["width"].mean()


def test_long_chains_level_off():
    for link, end in (("C", "C"), ("C(F)(F)", "F")):
        weakest = [predict_bde(end + link * n + end)["bde_pred"].min() for n in (8, 20)]
        assert weakest[0] == pytest.approx(weakest[1], abs=1)


def test_the_quantum_head_is_close_and_noise_moves_it():
    default, quantum, noisy = (
        predict_bde(MOLECULES[::8], **options)["bde_pred"]
        for options in ({}, {"head": "quantum"}, {"head": "quantum", "noise": "ibm_brussels"})
    )
    assert 0 < (quantum - default).abs().mean() < 0.6
    assert (noisy - default).abs().mean() > (quantum - default).abs().mean()
    with pytest.raises(InputError, match="quantum head only"):
        predict_bde("CC", noise="ibm_fez")


def test_order_and_values_survive_chunks_and_workers(monkeypatch):
    given = pd.DataFrame({"SMILES": [*MOLECULES[:20], "bad", MOLECULES[0]], "id": range(22)})
    whole = predict_bde(given)
    monkeypatch.setattr(streaming, "CHUNK_ROWS", 3)
    monkeypatch.setattr(streaming, "_CHUNKS_WORTH_WORKERS", 2)
    pd.testing.assert_frame_equal(predict_bde(given, n_jobs=2), whole, atol=1e-3)
    assert whole["id"].unique().tolist() == list(range(22))


def test_no_molecules_give_an_empty_table():
    assert list(predict_bde([])) == list(predict_bde("C"))


def test_the_command_reads_standard_input_without_loading_scikit_learn():
    line = [sys.executable, "-X", "importtime", "-m", "qmolprop", "bde", "-i", "-"]
    done = subprocess.run(
        line, input="Name;Smiles\n=1+1;CO\n007;C1C\n", capture_output=True, text=True
    )
    table = pd.read_csv(io.StringIO(done.stdout), dtype=str)
    assert table["Name"].tolist() == ["'=1+1"] * 3 + ["007"]
    assert "sklearn" not in done.stderr


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG")])
def test_drawing(cli, tmp_path, name, start):
    status, output, _ = cli("bde", "NCCO", "bad", "--draw", tmp_path / name)
    assert (status, output.count("\n")) == (0, 9)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_drawing_shows_the_name_the_level_the_chosen_bonds_and_their_flags(cli, tmp_path):
    name = "$\N{GREEK SMALL LETTER ALPHA}$ <b>&"
    pd.DataFrame({"name": [name], "smiles": ["CSSC"]}).to_csv(tmp_path / "in.csv", index=False)
    options = "--bond-types", "S-S", "--level", "g4", "--draw", tmp_path / "a.svg"
    assert cli("bde", "-i", tmp_path / "in.csv", *options)[0] == 0
    texts = [element.text or "" for element in ElementTree.parse(tmp_path / "a.svg").iter()]
    assert name in texts
    assert any(text.startswith("At the G4 level") for text in texts)
    (label,) = (text for text in texts if re.match(r"[A-Z]\d-", text))
    assert re.fullmatch(r"S2-S3\s+[\d.]+\?", label)


def test_a_terminal_gets_the_weakest_bond_first_in_80_columns(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    text = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", cli("bde", "CC(C)Cc1ccc(cc1)C(C)C(=O)O")[1])
    bonds = [line.split() for line in text.splitlines() if re.match(r"[CO]\d+-", line)]
    assert len(bonds) == 15
    assert [float(line[1]) for line in bonds] == sorted(float(line[1]) for line in bonds)
    assert len(text.splitlines()) < len(bonds) + 8  # so no line was folded
    assert max(map(len, text.splitlines())) <= 80
    assert "DFT level" in text
    assert "Measured values differ" in " ".join(text.split())


@pytest.mark.parametrize(
    ("salt", "parent"),
    [
        ("Cl.CNCc1ccccc1", "CNCc1ccccc1"),
        ("C[NH3+]", "CN"),
        ("[NH3+]CC(=O)[O-]", "NCC(=O)O"),
        ("CC(=O)O[Na]", "CC(=O)O"),
        ("[Na+].CCS(=O)(=O)[O-].O", "CCS(=O)(=O)O"),
    ],
)
def test_a_salt_gives_its_neutral_parent_and_says_so(salt, parent):
    found, expected = predict_bde(salt), predict_bde(parent)
    pd.testing.assert_frame_equal(found.loc[:, :"error"], expected.loc[:, :"error"])
    assert found["note"].str.contains("neutral parent").all()
    assert found["taken_as"].str.startswith(salt).all()
    assert set(found["molecule"]) == {qmolprop.predict_properties(salt)["predicted_smiles"][0]}


def test_an_inchi_is_numbered_as_its_smiles():
    found = predict_bde("InChI=1S/CH4O/c1-2/h2H,1H3")
    assert found[["atom1", "atom2"]].equals(predict_bde(found["molecule"][0])[["atom1", "atom2"]])


def test_filters_pick_from_the_whole_table_and_lose_no_molecule():
    molecules = ["CC(C)CO", "bad", "FC(F)(F)F", "Cc1ccccc1N"]
    whole = predict_bde(molecules)
    found = predict_bde(molecules, bond_types="c-h, O-H", weakest=2)
    assert found["molecule"].unique().tolist() == molecules
    assert found["error"][3] == "no acyclic single bond of the type C-H or H-O"
    expected = whole[whole["bond_type"].isin(["C-H", "H-O"])].sort_values(["molecule", "bde_pred"])
    pd.testing.assert_frame_equal(
        found[found["error"] == ""].reset_index(drop=True),
        expected.groupby("molecule").head(2).reset_index(drop=True),
    )
    for bad in ({"bond_types": "CH"}, {"bond_types": ["C-X"]}, {"weakest": 0}, {"neighbours": 99}):
        with pytest.raises(InputError):
            predict_bde("CC", **bad)


def test_an_sd_files_own_numbers_name_the_atoms(cli, tmp_path):
    mol = Chem.AddHs(Chem.MolFromSmiles("Cl.OCC(F)N"))
    mol = Chem.RenumberAtoms(mol, np.random.default_rng(0).permutation(mol.GetNumAtoms()).tolist())
    (tmp_path / "in.sdf").write_text(Chem.MolToMolBlock(mol) + "$$$$\n")
    table = pd.read_csv(io.StringIO(cli("bde", "-i", tmp_path / "in.sdf", "--all-bonds")[1]))
    drawn = {
        frozenset(f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in ends)
        for bond in mol.GetBonds()
        for ends in [(bond.GetBeginAtom(), bond.GetEndAtom())]
        if "Cl" not in {atom.GetSymbol() for atom in ends}
    }
    assert set(map(frozenset, table[["atom1", "atom2"]].to_numpy())) == drawn
    assert list(table)[-5:] == ["atom1", "atom2", "level", "domain_reason", "name"]


@pytest.mark.parametrize(
    ("smiles", "left_out", "weakest"),
    [
        ("Cc1ccccc1", None, None),
        ("CC1CCOCC1", "C-C, C-O", None),
        ("CC1CCOOC1", "C-C, C-O, O-O", "O5-O6"),
        ("CC1CCSS1", "C-C, C-S, S-S", "S5-S6"),
        ("Cc1ccno1", None, "N5-O6"),
        ("CC1CO1", "C-C, C-O", "C2-C3, C2-O4, C3-O4"),
        ("COOC1CC1", "C-C", None),  # its acyclic O-O is weaker still
    ],
)
def test_ring_bonds_are_named_as_left_out(smiles, left_out, weakest):
    (note,) = set(predict_bde(smiles)["note"])
    assert (re.findall("the (.*) bonds in rings are left out", note) or [None]) == [left_out]
    assert (re.findall("WARNING.*: (.*)", note) or [None]) == [weakest]


def test_neighbours_are_the_nearest_computed_bonds_of_the_same_type(monkeypatch, tmp_path):
    known = predict_bde(["CCCO", "Cc1ccccc1", "CCN", "CCCCC"])
    known = known.rename(columns={"molecule": "smiles"}).assign(bde=np.arange(len(known)) + 0.5)
    monkeypatch.setattr(neighbours, "load_bonds", lambda: Curated(known))
    monkeypatch.setattr(neighbours, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(neighbours, "computed_bonds", neighbours.computed_bonds.__wrapped__)
    found = predict_bde(["OCCC", "bad", "Cc1ccc(F)cc1"], neighbours=2).set_index(["atom1", "atom2"])
    assert found["neighbour1_distance"][found["molecule"] == "OCCC"].max() < 0.01
    hydroxyl = found.loc["O1", "H"]
    assert hydroxyl[["neighbour1_molecule", "neighbour1_bond"]].tolist() == ["CCCO", "O4-H"]
    assert hydroxyl["neighbour1_bde_dft"] == known["bde"][known["bond_type"] == "H-O"].item()
    assert np.isnan(hydroxyl["neighbour2_bde_dft"])
    benzylic = found.loc["C1", "H"]
    assert benzylic[["neighbour1_molecule", "neighbour1_bond"]].tolist() == ["Cc1ccccc1", "C1-H"]
    assert benzylic["neighbour1_distance"] < benzylic["neighbour2_distance"]
    assert np.isnan(found.loc[("C5", "F6"), "neighbour1_distance"])
    assert predict_bde("bad", neighbours=1)["neighbour1_distance"].isna().all()


def test_ring_stereo_gives_a_full_table():
    found = qmolprop.predict_bde("C[C@H]1CC[C@@H](O)CC1")
    assert len(found) >= 8
    assert found["bde_pred"].notna().all()
