import numpy as np
import pandas as pd
import pytest

from qmolprop.datasets import (
    downloads,
    drug_pka,
    epi_suite,
    flash_points,
    pka,
    solubility,
    thermoml,
    viscosity,
)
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


def test_thermoml_drops_what_is_off_its_curve_or_its_boiling_point(
    published, tmp_path, monkeypatch
):
    amide, ethanol = "InChI=1S/C2H5NO/c1-2(3)4/h1H3,(H2,3,4)", "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"
    kelvin = np.arange(320.0, 380, 10)
    curve = pd.DataFrame({"T_K": kelvin, "VP_kPa": 101.325 * 10 ** (5.4 * (1 - 350 / kelvin))})
    table = pd.concat([curve.assign(inchi1=amide), curve.assign(inchi1=ethanol)], ignore_index=True)
    table.loc[1, "VP_kPa"] *= 10
    table.to_parquet(tmp_path / "file")
    monkeypatch.setattr(thermoml, "boiling_points_degC", lambda: pd.Series({"LFQSCWFLJHTTHZ": 150}))
    kept = thermoml.load_liquid_vapor_pressure().table
    assert set(kept["smiles"]) == {"CC(N)=O"}
    assert kept["temperature_K"].tolist() == [320, 340, 350, 360, 370]
    assert kept["vapor_pressure_log10_mmHg"][2] == pytest.approx(np.log10(760))


def test_densities_are_at_low_pressure_and_one_a_kelvin(published, tmp_path):
    rows = [
        (298.15, 101, 785.0),
        (298.0, 100, 787.0),
        (298.15, 50_000, 820.0),
        (313.15, 101, 772.0),
    ]
    table = pd.DataFrame(rows, columns=["T_K", "P_kPa", "rho"])
    table.assign(inchi1="InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3").to_parquet(tmp_path / "file")
    kept = thermoml.load_density().table[["temperature_K", "density_kg_m3"]]
    assert kept.to_numpy().tolist() == [[298.15, 786], [313.15, 772]]


def test_a_flash_point_is_in_celsius_and_below_the_boiling_point(published, monkeypatch):
    published("smiles,flashpoint\nCCO,500\nCCCO,288.15\n")
    boiling = pd.Series({"LFQSCWFLJHTTHZ": 78})
    monkeypatch.setattr(flash_points, "boiling_points_degC", lambda: boiling)
    kept = flash_points.load_flash_point().table
    assert dict(kept[["smiles", "flash_point_degC"]].to_numpy()) == {"CCCO": pytest.approx(15)}


def test_drug_like_pka_values_belong_to_the_neutral_parent(published):
    published("smiles,pKa\nC[NH3+],10.6\nCN,10.8\nC[N+](C)(C)C,9\n[O-]C(=O)c1ccncc1,4.9\n")
    assert drug_pka.load_drug_like_bases().table["pka"].tolist() == [10.7]
    assert "O=C(O)c1ccncc1" in set(drug_pka.load_drug_like_acids().table["smiles"])


def test_solubility_and_log_p_keep_what_can_be_trusted(published):
    published("SMILES,Solubility,SD\nCCCCO,0.0,0.1\nCCCCCO,-0.6,2\n[Na+].[Cl-],0.8,0\n")
    assert solubility.load_water_solubility().table["smiles"].tolist() == ["CCCCO"]
    published("CASRN,Mol Formula,logKow_exp\n108-90-7,C6H5CL1,2.84\n71-43-2,C7H8,2.13\n")
    assert solubility.load_log_p().table["smiles"].tolist() == ["Clc1ccccc1"]
