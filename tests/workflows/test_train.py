from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import qmolprop
from qmolprop import InputError
from qmolprop.chem.standardise import AS_WRITTEN
from qmolprop.models.catalog import Recipe
from qmolprop.models.table import MODELS
from qmolprop.workflows.tasks import table_task
from qmolprop.workflows.train import train
from tests.samples import bond_rows, respellings

TINY = {
    "epochs": 1,
    "max_iter": 3,
    "reps": 1,
    "max_gates": 2,
    "n_estimators": 2,
    "width": 8,
    "n_layers": 1,
    "hidden": (8,),
}


def tiny(name, **options):
    parts = Recipe(name).estimator().get_params()
    return Recipe(
        name, {k: v for k, v in TINY.items() if k in parts or f"base__{k}" in parts}, **options
    )


@pytest.fixture(scope="module")
def predictor(molecules, tmp_path_factory):
    return train(table_task(molecules, ["y"]), Recipe("svr"), tmp_path_factory.mktemp("svr"))


@pytest.mark.parametrize("name", MODELS)
def test_every_model_trains_saves_and_loads(name, molecules, bonds, tmp_path):
    table, target = (bonds[:90], "bde") if name == "bondnet" else (molecules[::4], "y")
    fitted = train(table_task(table, [target]), tiny(name), tmp_path)
    expected = fitted.predict(table)
    assert expected[f"{target}_pred"].notna().all()
    pd.testing.assert_frame_equal(qmolprop.load(tmp_path).predict(table), expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]


def test_every_row_comes_back_in_order(predictor):
    given = pd.DataFrame(
        {
            "Smiles": ["CCO", "C1C", None, "CCO", "CCO", "CCN"],
            "temperature_k": ["300,5", "300", "300", "25", "", "310"],
            "y": list("abcdef"),
        },
        index=[5, 5, 3, 2, 1, 0],
    )
    found = predictor.predict(given)
    pd.testing.assert_frame_equal(found[list(given)], given)
    assert found["y_pred"].notna().tolist() == found["error"].eq("").tolist() == [1, 0, 0, 0, 1, 1]
    assert "Celsius" in found["error"][2]
    assert found["y_pred"].iloc[0] == pytest.approx(
        predictor.predict("OCC", temperature_K=300.5)["y_pred"][0]
    )
    assert predictor.predict(["C1C"])["y_pred"].isna().all()


def test_temperature_is_an_input_by_default(predictor):
    cold, hot = (predictor.predict("CCCO", temperature_K=t)["y_pred"][0] for t in (290, 350))
    assert cold > hot


def test_a_model_of_one_temperature_flags_any_other(molecules, tmp_path):
    fitted = train(table_task(molecules.assign(temperature_K=353.15), "y"), Recipe("svr"), tmp_path)
    assert fitted.predict("CCCO").loc[0, ["temperature_K", "y_in_domain"]].tolist() == [
        353.15,
        True,
    ]
    assert not fitted.predict("CCCO", temperature_K=300)["y_in_domain"][0]


def test_bonds_need_features_of_bonds(bonds, tmp_path):
    with pytest.raises(InputError, match="every bond"):
        train(table_task(bonds[:90], "bde"), Recipe("svr", features="maccs"), tmp_path)


def test_the_domain_covers_atoms_size_and_temperature(predictor):
    smiles = ["CCCCO", "CCBr", "C[NH3+]", "CCN.Cl", "C" * 30, "CCCCO"]
    found = predictor.predict(pd.DataFrame({"smiles": smiles, "temperature_K": [300] * 5 + [500]}))
    assert found["y_in_domain"].tolist() == [True] + [False] * 5


def test_several_targets_with_gaps(molecules, tmp_path):
    table = molecules.assign(z=-molecules["y"].where(molecules.index % 3 > 0))
    found = train(table_task(table, ["y", "z"]), Recipe("svr"), tmp_path).predict(molecules)
    assert np.corrcoef(found["y_pred"], found["z_pred"])[0, 1] < -0.9


def test_all_unusable_rows_are_listed_at_once(tmp_path):
    (path := tmp_path / "a.csv").write_text("smiles,y\nCCO,1\nC1C,2\nCN,high\nCC,\n")
    with pytest.raises(InputError, match=r"(?s)line 3: invalid SMILES.*line 4: y 'high'"):
        table_task(path, ["y"])
    assert table_task(path, ["y"], skip_invalid=True).curation["rows"].tolist() == [4, 2, 1, 1]


def test_a_bond_index_is_checked_against_its_molecule_and_type(bonds):
    for change, message in (
        ({"bond_index": 99}, "acyclic single"),
        ({"molecule": "MEA", "fragment1": ""}, "not a name"),
        ({"bond_type": "C-C"}, "another kind"),
        ({"fragment1": "[CH2]C"}, "fragment1"),
    ):
        with pytest.raises(InputError, match=message):
            table_task(bonds[:1].assign(**change), ["bde"])


@pytest.mark.parametrize("name", ["hq-dmpnn", "vqr"])
def test_a_searched_model_can_be_saved(name, molecules, tmp_path):
    recipe = Recipe(name, tiny(name).settings, search="small")
    fitted = train(table_task(molecules[::6], ["y"]), recipe, tmp_path)
    pd.testing.assert_frame_equal(qmolprop.load(tmp_path).predict("CCO"), fitted.predict("CCO"))


@pytest.mark.parametrize("name", ["dmpnn", "svr"])
def test_spellings_of_a_chiral_molecule_agree(name, molecules, tmp_path):
    recipe = Recipe(name, {"epochs": 1, "width": 16} if name == "dmpnn" else {})
    found = train(table_task(molecules, "y"), recipe, tmp_path).predict(
        respellings("C[C@H]1CC[C@@H](O)[C@H]1N", 8)
    )
    assert np.ptp(found["y_pred"]) < 1e-4


def test_a_temperature_is_learnt_under_any_heading_and_beside_descriptors(molecules, tmp_path):
    table = molecules.assign(T_C=molecules["temperature_K"] - 273.15, loading=molecules.index % 2)
    task = table_task(table.drop(columns="temperature_K"), "y", ["loading"])
    assert task.descriptors == ("loading", "temperature_K")
    assert table_task(table, "y", ["T_C"]).descriptors == ("temperature_K",)
    asked = pd.DataFrame({"smiles": "CCCO", "loading": 0, "Temp (°F)": [60, 170]})
    cold, hot = train(task, Recipe("linear"), tmp_path).predict(asked)["y_pred"]
    assert cold - hot == pytest.approx(110 / 1.8 / 30, rel=0.2)
    with pytest.raises(InputError, match="looks like a temperature"):
        table_task(molecules.rename(columns={"temperature_K": "temperature"}), "y")


def test_names_are_learnt_from_and_a_target_may_hold_a_comma():
    table = pd.DataFrame({"name": ["MEA", "piperidine"], "pKa, 25": [9.5, 11.1], "z": 1})
    task = table_task(table, "pKa, 25,z")
    assert task.targets == ("pKa, 25", "z")
    assert task.table["smiles"].map(Chem.CanonSmiles).tolist() == ["NCCO", "C1CCNCC1"]
    assert "monoethanolamine" in task.readings[0]


def test_a_model_reads_molecules_by_the_rule_that_it_stores(predictor, tmp_path):
    forms = ["NCCC(=O)O", "[NH3+]CCC(=O)[O-]"]
    qmolprop.save(predictor, tmp_path / "usual")
    qmolprop.save(replace(predictor, standardisation=AS_WRITTEN), tmp_path / "as written")
    usual, literal = (qmolprop.load(tmp_path / n).predict(forms) for n in ("usual", "as written"))
    assert usual["y_pred"][0] == pytest.approx(usual["y_pred"][1])
    assert "standardised to" in usual["note"][1]
    assert abs(literal["y_pred"][0] - literal["y_pred"][1]) > 0.01


def test_a_bond_model_knows_only_the_bonds_that_it_saw(bonds, tmp_path):
    fitted = train(table_task(bonds.query("bond_type == 'C-H'"), "bde"), Recipe("linear"), tmp_path)
    found = fitted.predict(bond_rows(["CCCCO"]))
    assert found["bde_in_domain"].equals(found["bond_type"] == "C-H")
    mixture = pd.DataFrame({"smiles": ["CCO", "CCO.CCN"], "bond_index": [2, 4]})
    assert fitted.predict(mixture)["bde_in_domain"].tolist() == [True, False]
    assert (fitted.predict(qmolprop.predict_bde("CC[S+](C)[O-]"))["error"] == "").all()


def test_a_model_of_salts_flags_a_mixture(molecules, tmp_path):
    table = molecules.assign(smiles=molecules["smiles"] + np.tile(["", ".Cl"], 40))
    found = train(table_task(table, "y"), Recipe("linear"), tmp_path).predict(["CCN.Cl", "CO.CCN"])
    assert found["y_in_domain"].tolist() == [True, False]
