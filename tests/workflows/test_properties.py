import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from qmolprop import InputError, predict_properties
from qmolprop.pretrained.properties.table import PROPERTIES
from tests.samples import AWKWARD, MOLECULES, respellings


def numbers(table):
    return table.filter(regex="_(pred|lower|upper)$").to_numpy(float)


def test_ethanolamine_is_near_its_measured_values():
    row = predict_properties("MEA").iloc[0]
    measured = (9.5, np.log10(18.9), np.log10(0.40), 171, 10.4)
    for target, value in zip((p.name for p in PROPERTIES), measured, strict=True):
        assert row[f"{target}_lower"] < value < row[f"{target}_upper"]
        assert row[f"{target}_in_domain"]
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
    values = found.filter(like="_pred")
    assert [name.split("_")[-2] for name in values] == ["pka", "cP", "mmHg", "degC", "degC"]
    assert values.isna().any(axis=1).equals(found[["note", "error"]].notna().any(axis=1))
