import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop import InputError, predict_bde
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
        ("C[NH3+]", "ion"),
        ("[CH2]C", "radical"),
        ("[NH3+]CC(=O)[O-]", "zwitterion"),
        ("CCO.O", "mixture"),
        ("C[Si](C)(C)C", "Si"),
        ("CB(O)O", "B is not"),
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
    table = predict_bde(["CCCC", "CSSC", "C" * 60]).assign(
        width=lambda t: t["bde_upper"] - t["bde_lower"]
    )
    butane, disulfide, wax = (rows for _, rows in table.groupby("molecule", sort=False))
    unseen = disulfide[disulfide["bond_type"] == "S-S"].iloc[0]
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


def test_a_terminal_gets_the_weakest_bond_first(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = [line.split() for line in cli("bde", "NCCO")[1].splitlines() if " to " in line]
    assert lines[0][:2] == ["1", "C-C"]
    assert [float(line[2]) for line in lines] == sorted(float(line[2]) for line in lines)


def test_ring_stereo_gives_a_full_table():
    found = qmolprop.predict_bde("C[C@H]1CC[C@@H](O)CC1")
    assert len(found) >= 8
    assert found["bde_pred"].notna().all()
