import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from qmolprop import InputError, predict_properties
from qmolprop.pretrained.properties.table import PROPERTIES
from qmolprop.workflows import property_neighbours
from tests.samples import AWKWARD, MOLECULES, respellings


def numbers(table):
    return table.filter(regex="_(pred|lower|upper)$").to_numpy(float)


def test_ethanolamine_is_near_its_measured_values():
    row = predict_properties("MEA").iloc[0]
    measured = {
        "pka": 9.5,
        "viscosity_log10_cP": np.log10(18.9),
        "vapor_pressure_log10_mmHg": np.log10(0.40),
        "boiling_point_degC": 171,
        "melting_point_degC": 10.4,
        "density_kg_m3": 1012,
        "vaporization_enthalpy_kJ_mol": 59.6,
        "flash_point_degC": 86,
    }
    for target, value in measured.items():
        assert row[f"{target}_lower"] < value < row[f"{target}_upper"]
        assert row[f"{target}_in_domain"]
    assert row["boiling_point_degC_measured"] == pytest.approx(171, abs=1)
    assert row["boiling_point_degC_measured_source"] == "CRC Handbook"
    assert row["predicted_smiles"] == "NCCO"
    assert row["note"] == "taken as monoethanolamine"


@pytest.mark.parametrize("options", [{}, {"head": "quantum", "noise": "ibm_fez"}])
def test_vapour_pressure_is_one_atmosphere_at_the_predicted_boiling_point(options):
    boiling = predict_properties(MOLECULES, **options)["boiling_point_degC_pred"] + 273.15
    table = pd.DataFrame({"smiles": MOLECULES, "temperature_K": boiling})
    found = predict_properties(table, **options)["vapor_pressure_log10_mmHg_pred"]
    np.testing.assert_allclose(found, np.log10(760), atol=1e-4)


def test_the_quantum_head_is_close_to_the_default_and_noise_moves_it():
    default, ideal, noisy = (
        predict_properties(MOLECULES, **options)["boiling_point_degC_pred"]
        for options in ({}, {"head": "quantum"}, {"head": "quantum", "noise": "ibm_yonsei"})
    )
    assert 0 < (ideal - default).abs().mean() < (noisy - default).abs().mean()
    assert (ideal - default).abs().mean() < 8


def test_any_spelling_or_salt_gives_the_same_values():
    for smiles in AWKWARD:
        found = numbers(predict_properties([smiles, *respellings(smiles)]))
        np.testing.assert_allclose(found, found[[0] * len(found)], atol=1e-12)
    found = predict_properties(["NCCO", "[Cl-].[NH3+:1]CCO", "[H]OCCN"])
    np.testing.assert_allclose(numbers(found), numbers(found)[[0, 0, 0]], atol=1e-12)
    assert found["note"].tolist() == ["", "predicted as the neutral parent", ""]


def test_a_batch_equals_its_rows():
    alone = np.vstack([numbers(predict_properties(smiles)) for smiles in AWKWARD])
    np.testing.assert_allclose(numbers(predict_properties(AWKWARD)), alone, rtol=1e-4, atol=1e-3)


def test_pka_names_the_strongest_nitrogen_or_says_why_there_is_none():
    found = predict_properties(["NCCc1ccncc1", "Nc1ccncc1", "NCC(=O)O", "Clc1cnccn1", "CC(N)=O"])
    assert found["conjugate_acid"][:2].tolist() == ["[NH3+]CCc1ccncc1", "Nc1cc[nH+]cc1"]
    assert found["pka_pred"][2] > 9 > 2 > found["pka_pred"][3]
    assert found.loc[4, ["pka_pred", "pka_lower"]].isna().all()
    assert "no nitrogen can take a proton" in found["note"][4]
    assert found["boiling_point_degC_pred"].notna().all()


def test_phases_and_domains():
    table = pd.DataFrame(
        [("PZ", 298), ("CN", 298), ("MEA", 393), ("C[Sn](C)(C)CCN", 298), ("C" * 150, 298)],
        columns=["smiles", "temperature_K"],
    )
    found = predict_properties(table)
    assert found["phase"][:3].tolist() == ["solid", "gas", "liquid"]
    assert "probably solid" in found["note"][0]
    assert not found["viscosity_log10_cP_in_domain"][[0, 2]].any()
    assert found["vapor_pressure_log10_mmHg_in_domain"][2]
    assert not found.filter(like="in_domain")[3:].any(axis=None)
    reasons = found["viscosity_log10_cP_domain_reason"]
    assert reasons.str.extract("(solid|328 K|Sn|size)")[0][[0, 2, 3, 4]].tolist() == [
        *("solid", "328 K", "Sn", "size")
    ]


def test_every_row_comes_back_with_values_or_a_reason():
    given = pd.DataFrame(
        {
            "SMILES": ["NCCO", "NCCO.O", None, "C1C", "NCCO", "NCCO"],
            "Temperature (K)": ["313,15", "300", "300", "300", "40", ""],
            "pka": list("abcdef"),
        },
        index=[9, 9, 3, 2, 1, 0],
    )
    found = predict_properties(given)
    pd.testing.assert_frame_equal(found[list(given)], given)
    assert found["error"].str.extract("(mixture|no SMILES|invalid|Celsius|^$)")[0].tolist() == [
        *("", "mixture", "no SMILES", "invalid", "Celsius", "")
    ]
    assert found["pka_pred"].notna().tolist() == found["error"].eq("").tolist()
    assert found["viscosity_log10_cP_pred"].iloc[0] < found["viscosity_log10_cP_pred"].iloc[5]
    assert "298.15 K taken" in found["note"].iloc[5]
    assert list(predict_properties([])) == list(predict_properties(["C1C"]))


def test_a_temperature_in_celsius_is_refused():
    with pytest.raises(InputError, match="kelvin"):
        predict_properties("NCCO", temperature_K=40)
    column = pd.DataFrame({"smiles": "NCCO", "temperature_K": [40, 120, 160]})
    assert predict_properties(column)["error"].str.contains("Celsius").all()
    with pytest.raises(InputError, match="looks like a temperature"):
        predict_properties(pd.DataFrame({"smiles": ["NCCO"], "Temperature": [40]}))


def test_strict_fails_and_leaves_the_old_output(cli, tmp_path):
    (output := tmp_path / "out.csv").write_text("old")
    status, _, error = cli("predict", "NCCO", "C1C", "--strict", "-o", output)
    assert (status, output.read_text()) == (1, "old")
    assert "row 2: invalid SMILES" in error


def test_the_command_starts_without_scikit_learn():
    line = [sys.executable, "-X", "importtime", "-m", "qmolprop", "predict", "MEA"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert pd.read_csv(io.StringIO(done.stdout))["predicted_smiles"][0] == "NCCO"
    assert "sklearn" not in done.stderr


def test_columns_carry_units_and_every_gap_has_a_reason(cli):
    found = pd.read_csv(io.StringIO(cli("predict", "CCO", "[Na+].[Cl-]", "NCCO")[1]))
    for p in PROPERTIES:
        assert (f"{p.name}_pred" in found) != p.is_side
        if not p.is_side:
            has_reason = found[[f"{p.name}_domain_reason", "error"]].notna().any(axis=1)
            assert has_reason.equals(~found[f"{p.name}_in_domain"])
            assert has_reason[found[f"{p.name}_pred"].isna()].all()


@pytest.mark.parametrize(
    "forms",
    [
        ["CCC(=O)NC", "CCC(O)=NC"],
        ["Cc1ccc[nH]c1=O", "Cc1cccnc1O"],
        ["CCC(=N)NC", "CCC(N)=NC"],
        ["CCNC(=N)N(C)C", "CCN=C(N)N(C)C"],
    ],
)
def test_tautomers_give_one_set_of_values(forms):
    found = predict_properties(forms)
    np.testing.assert_array_equal(*numbers(found))
    assert found["note"].str.contains("usual tautomer").sum() == 1


@pytest.mark.parametrize("head", ["N", "NC", "N(C)C", "NCCO", "N1CCOCC1", "n1ccnc1", "C(C)(C)N"])
def test_a_longer_chain_boils_higher_and_is_as_basic(head):
    found = predict_properties(["C" * n + head for n in range(2, 19)])
    assert (found["boiling_point_degC_pred"].diff()[1:] > 0).all()
    assert (found["pka_pred"].cummax() - found["pka_pred"]).max() < 0.3


def test_the_pka_falls_with_temperature_and_says_which_it_is(cli, monkeypatch):
    table = pd.DataFrame({"smiles": "MDEA", "temperature_K": [298.15, 393.15, 500]})
    found = predict_properties(table)
    assert found["pka_pred"].nunique() == 1
    assert found["pka_at_temperature_pred"][0] == found["pka_pred"][0]
    assert 6.7 < found["pka_at_temperature_pred"][1] < 7.4
    assert found["pka_at_temperature_in_domain"].tolist() == [True, True, False]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = cli("predict", "MDEA", "--temperature", "120C")[1]
    assert "pKa at 25 °C" in output
    assert "pKa at this temperature" in output


def test_a_nearer_first_proton_lowers_the_second_pka_more():
    found = predict_properties(["C1CNCCN1", "NCCN", "NCCCN", "NCCCCCCN", "NCCO"])
    assert (found["second_pka_pred"].diff()[1:4] > 0).all()
    assert (found["second_pka_pred"] < found["pka_pred"] - 0.6)[:4].all()
    assert found["second_pka_domain_reason"][4] == "no second basic site"


def test_sites_are_named_as_drawn_and_add_up_to_the_molecule():
    given = pd.DataFrame({"smiles": ["Cl.Oc1ccc(CCN)cc1NCCN(C)C", "CCCC", "C1C"], "id": [*"abc"]})
    found = predict_properties(given, sites=True)
    assert found["id"].drop_duplicates().tolist() == [*"abc"]
    assert found["site_atom"][1:][-2:].tolist() == ["", ""]
    bases, acids = (found[found["site_type"] == kind] for kind in ("base", "acid"))
    assert dict(bases[["site_atom", "site_group"]].to_numpy()) == {
        "N9": "primary amine", "N12": "aniline", "N15": "tertiary amine",
    }  # fmt: skip
    assert acids["site_atom"].iloc[0] == "O2"
    assert np.log10((10 ** bases["site_pka_pred"]).sum()) == pytest.approx(bases["pka_pred"].max())
    total = -np.log10((10 ** -acids["site_pka_pred"]).sum())
    assert total == pytest.approx(acids["acid_pka_pred"].max())
    assert list(predict_properties(["C1C"], sites=True)) == list(found.drop(columns="id"))


def test_the_drawing_shows_each_site(cli, tmp_path):
    assert cli("predict", "NCC(=O)O", "CCC", "--draw", tmp_path / "sites.svg")[0] == 0
    text = (tmp_path / "sites.svg").read_text("utf-8").replace("\N{NO-BREAK SPACE}", " ")
    assert "N1 base" in text
    assert "O5 acid" in text
    assert "25 °C" in text


def test_si_units_are_plain_and_the_equations_follow_the_curves():
    table = pd.DataFrame({"smiles": "MEA", "temperature_K": [290, 313.15, 350, 393.15, 420]})
    usual, si = predict_properties(table), predict_properties(table, units="si")
    assert not si.filter(regex="log10|degC|kJ").shape[1]
    for part in ("pred", "lower", "upper"):
        cP, celsius = 10 ** usual[f"viscosity_log10_cP_{part}"], usual[f"flash_point_degC_{part}"]
        np.testing.assert_allclose(si[f"viscosity_Pa_s_{part}"], cP / 1000)
        np.testing.assert_allclose(si[f"flash_point_K_{part}"], celsius + 273.15)
    assert si["boiling_point_K_measured"][0] == pytest.approx(444, abs=1)
    kelvin = table["temperature_K"]
    pascals = 10 ** (si["antoine_A"] - si["antoine_B"] / (kelvin + si["antoine_C"]))
    np.testing.assert_allclose(pascals[1:], si["vapor_pressure_Pa_pred"][1:], rtol=0.02)
    viscosity = np.exp(si["andrade_A"] + si["andrade_B"] / kelvin) * kelvin ** si["andrade_C"]
    np.testing.assert_allclose(viscosity, si["viscosity_Pa_s_pred"], rtol=0.02)
    assert not predict_properties("C[Sn](C)(C)CCN", units="si")["antoine_in_domain"][0]


def test_neighbours_are_measured_molecules_with_their_sources(serve_datasets):
    serve_datasets(MOLECULES)
    property_neighbours.measurements.cache_clear()
    table = pd.DataFrame({"smiles": [MOLECULES[3], "C1C", "CCCC"], "temperature_K": 345})
    found = predict_properties(table, neighbours=2)
    property_neighbours.measurements.cache_clear()
    assert found["density_kg_m3_neighbour1_molecule"][0] == found["predicted_smiles"][0]
    assert found["density_kg_m3_neighbour1_temperature_K"][0] == 350
    assert "ThermoML" in found["density_kg_m3_neighbour1_source"][0]
    assert found["density_kg_m3_neighbour1_distance"][0] < 0.01
    assert found["density_kg_m3_neighbour2_distance"][0] > 0.01
    assert found.filter(like="neighbour").iloc[1].isna().all()
    assert found.filter(regex="^pka_neighbour").iloc[2].isna().all()


@pytest.mark.parametrize("option", [["--sites"], ["--units", "si"], ["--neighbours", "1"]])
def test_the_shipped_models_options_are_refused_for_another(option, cli, tmp_path):
    status, _, error = cli("predict", "CCO", "--model-path", tmp_path, *option)
    assert status == 1
    assert "has no effect" in error
