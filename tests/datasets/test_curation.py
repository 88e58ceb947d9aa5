import numpy as np
import pandas as pd
import pytest

from qmolprop.datasets import downloads, epi_suite, pka, viscosity
from qmolprop.datasets.bonds import curate_bonds, sample_by_class
from qmolprop.datasets.curation import Curated, outliers
from qmolprop.datasets.measured_bonds import load_measured_bonds
from qmolprop.datasets.measurements import curate_measurements
from tests.samples import bond_rows


def test_each_fault_of_a_bond_table_is_counted():
    good = bond_rows(["CCO"])
    faults = [
        {"molecule": "C1C"},
        {"molecule": "[CH2]CO"},
        {"bond_index": 40},
        {"bond_type": "C-N"},
        {"fragment1": "[CH2]C"},
        {"bde": 270.0},
    ]
    table = pd.concat([good, *(good[:1].assign(**fault) for fault in faults)], ignore_index=True)
    curated = curate_bonds(table)
    assert curated.table["bond_index"].tolist() == [0, 1, 2, 5, 7]
    assert sorted(curated.dropped.values()) == [1, 1, 1, 1, 1, 1, 3]
    assert curated.summary()["rows"].iloc[[0, -1]].tolist() == [14, 5]


def test_sampling_keeps_proportions_and_rare_classes():
    table = pd.DataFrame({"bond_type": ["C-H"] * 700 + ["C-C"] * 288 + ["O-O"] * 12})
    counts = sample_by_class(table, 100, seed=0)["bond_type"].value_counts()
    assert counts.to_dict() == {"C-H": 70, "C-C": 29, "O-O": 5}


def test_outliers_are_judged_within_their_class():
    values = pd.Series([99, 100, 101, 100, 40, 39, 40, 41, 40])
    assert np.flatnonzero(outliers(values, pd.Series(list("aaaaabbbb")))).tolist() == [4]


@pytest.fixture
def published(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads.Source, "fetch", lambda source: tmp_path / "file")
    return (tmp_path / "file").write_text


def test_pka_keeps_first_protonations_on_nitrogen(published):
    reactions = {
        "C[NH3+]>>CN": 10.6,
        "[NH3+]C>>NC": 10.8,
        "CC(=O)O>>CC(=O)[O-]": 4.8,
        "[NH3+]CC[NH3+]>>NCC[NH3+]": 6.9,
        "[NH3+]CC(=O)O>>[NH3+]CC(=O)[O-],NCC(=O)O": 2.3,
        "CC(C)=[OH+]>>CC(C)=O": -3.0,
    }
    published("SMILES\tTARGET\n" + "".join(f"{k}\t{v}\n" for k, v in reactions.items()))
    assert pka.load_pka().table[["smiles", "pka"]].to_numpy().tolist() == [["CN", 10.7]]


def test_epi_suite_values_are_joined_by_cas_number_and_checked(published):
    published(
        "CAS,Mol Wt,Melt Pt (deg C)\n64-17-5,46.07,-114.1\n91-20-3,128.17,79-81\n"
        "57-50-1,342.3,185 dec\n71-43-2,200,5.5\n7647-14-5,58.44,801\nSRC002-52-9,10,3\n"
        "108-88-3,92.14,< 25\n"
    )
    curated = epi_suite.load_melting_point()
    found = dict(curated.table[["smiles", "melting_point_degC"]].to_numpy())
    assert found == {"CCO": -114.1, "c1ccc2ccccc2c1": 80}
    assert sum(curated.dropped.values()) == 5


def test_temperatures_come_out_in_kelvin_and_repeats_stay_apart(published):
    published("CAS,MW,log VP,VP temp (degC)\n64-17-5,46.07,1.77,25\n64-17-5,46.07,2.35,50\n")
    assert epi_suite.load_vapor_pressure().table["temperature_K"].tolist() == [298.15, 323.15]
    published("CANON_SMILES,Temperature (K),log(Viscosity)\nOCC,300,0\nCC(O)CNCC(C)O,318,0.3\n")
    assert viscosity.load_viscosity().table["smiles"].tolist() == ["CCO"]


def serve(monkeypatch, tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    monkeypatch.setattr(downloads.Source, "fetch", lambda self: path)


def test_the_pka_corpus_takes_the_nitrogens_own_step(tmp_path, monkeypatch):
    steps = {
        "[NH3+]CC(=O)O>>[NH3+]CC(=O)[O-],NCC(=O)O": 2.3,
        "[NH3+]CC(=O)[O-],NCC(=O)O>>NCC(=O)[O-]": 9.8,
        "[NH3+]CC[NH3+]>>NCC[NH3+]": 6.9,
        "NCC[NH3+]>>NCCN": 9.9,
        "CC(=O)O>>CC(=O)[O-]": 4.8,
        "CC(N)=[OH+],CC([NH3+])=O>>CC(N)=O": -0.5,
    }
    lines = "".join(f"{reaction}\t{value}\n" for reaction, value in steps.items())
    serve(monkeypatch, tmp_path, "pka.tsv", f"SMILES\tTARGET\n{lines}")
    table = pka.load_bases_and_acids().table.set_index("smiles")
    assert table["pka"].dropna().to_dict() == {"NCC(=O)O": 9.8, "NCCN": 9.9}
    assert table["acid_pka"].dropna().to_dict() == {"CC(=O)O": 4.8}


def test_a_measured_bond_is_found_by_its_radicals(tmp_path, monkeypatch):
    rows = "CCO,C[C]([H])O,[H],95\nCCO,[CH3],O[CH2],87\nC=C,[CH2],[CH2],174\n"
    serve(monkeypatch, tmp_path, "bde.csv", f"Compound,Radical1,Radical2,BDE\n{rows}")
    table = load_measured_bonds().table
    assert table[["bond_index", "bde"]].to_numpy().tolist() == [[5, 95], [0, 87]]


def test_a_stray_repeat_is_outvoted():
    table = pd.DataFrame({"smiles": ["CCO", "OCC", "CCO", "CN", "CN"], "y": [1, 3, 90, 1, 90.0]})
    kept = curate_measurements(Curated(table), "y", 10, outvote=True).table
    assert kept[["smiles", "y"]].to_numpy().tolist() == [["CCO", 2]]
