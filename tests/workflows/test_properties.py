import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import qmolprop
from qmolprop import InputError, predict_properties
from qmolprop.nn.training import Schedule
from qmolprop.pretrained.properties.laws import physical_properties
from qmolprop.rebuild.properties import rebuild_property_model
from qmolprop.tables.columns import PROPERTIES
from qmolprop.tables.streaming import write_results
from tests.samples import AWKWARD, MOLECULES, respellings


def numbers(table):
    return table.filter(regex="_(pred|lower|upper)$").to_numpy(float)


def test_ethanolamine_is_near_its_measured_values():
    row = predict_properties("MEA").iloc[0]
    measured = (9.5, np.log10(18.9), np.log10(0.40), 171, 10.4)
    for target, value in zip(PROPERTIES, measured, strict=True):
        assert row[f"{target}_lower"] < value < row[f"{target}_upper"]
        assert row[f"{target}_in_domain"]
    assert row["predicted_smiles"] == "NCCO"
    assert row["note"] == "taken as monoethanolamine"


@given(st.lists(st.floats(-8, 8), min_size=6, max_size=6))
def test_any_constants_obey_the_physics(constants):
    constants = torch.tensor(constants, dtype=torch.float64)
    curves = physical_properties(constants, torch.linspace(150, 1000, 60, dtype=torch.float64))
    assert (curves[:, 0].diff() < 0).all()
    assert (curves[:, 1].diff() > 0).all()
    assert physical_properties(constants, curves[0, 2] + 273.15)[1] == pytest.approx(np.log10(760))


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
        predict_properties(pd.DataFrame({"smiles": ["NCCO"], "Temperature (°C)": [40]}))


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


def test_the_model_can_be_rebuilt_from_a_small_corpus(tmp_path):
    table = predict_properties(MOLECULES)
    corpus = pd.DataFrame({target: table[f"{target}_pred"] for target in PROPERTIES}).assign(
        smiles=MOLECULES, skeleton=MOLECULES, acid_pka=np.nan, temperature_K=298.15
    )
    corpus = corpus.assign(molecule=corpus.index, held_out=corpus.index // 8 % 2 == 0)
    schedule = Schedule(1, 64, 1e-3, loss="mae")
    scores = rebuild_property_model(tmp_path, corpus, schedules=(schedule, schedule))
    scored, final = (qmolprop.load(tmp_path / f"properties{end}") for end in ("-held-out", ""))
    assert (len(scored.known_[3]), len(final.known_[3])) == (40, 80)
    assert final.standardisation == "neutral-parent-1"
    assert set(scores["target"]) == set(PROPERTIES)


def test_an_interruption_keeps_the_finished_rows_and_the_old_output(tmp_path):
    def work(chunk):
        if chunk["smiles"][0] == "CN":
            raise KeyboardInterrupt
        return predict_properties(chunk)

    (output := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_results(work, (pd.DataFrame({"smiles": [s]}) for s in ("CO", "CN")), output, 1, "%g")
    assert output.read_text() == "old"
    assert pd.read_csv(tmp_path / "partial-out.csv")["smiles"].tolist() == ["CO"]
