import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop import InputError
from qmolprop.models.catalog import Recipe
from qmolprop.models.table import MODELS
from qmolprop.workflows.tasks import table_task
from qmolprop.workflows.train import train

TINY = {
    "epochs": 1,
    "max_iter": 3,
    "reps": 1,
    "n_estimators": 2,
    "width": 8,
    "n_layers": 1,
    "hidden": (8,),
}
FIXTURES = Path(__file__).parents[1] / "fixtures"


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


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format-?/*")), ids=lambda path: path.name)
def test_models_of_each_format_version_predict_as_they_did(folder):
    expected = pd.read_csv(folder / "expected.csv")
    results = expected.filter(regex="^prediction$|_(pred|upper|in_domain)$")
    found = qmolprop.load(folder).predict(expected.drop(columns=list(results)))
    found["prediction"] = found.filter(like="_pred").iloc[:, 0]
    pd.testing.assert_frame_equal(found[list(results)], results, rtol=1e-4)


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
    assert found["y_pred"].notna().tolist() == found["error"].eq("").tolist() == [1, 0, 0, 0, 0, 1]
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
        ({"bond_type": "C-C"}, "another kind"),
        ({"fragment1": "[CH2]C"}, "fragment1"),
    ):
        with pytest.raises(InputError, match=message):
            table_task(bonds[:1].assign(**change), ["bde"])


def test_a_model_is_not_overwritten_unasked(predictor, tmp_path):
    qmolprop.save(predictor, tmp_path)
    with pytest.raises(InputError, match="already holds"):
        qmolprop.save(predictor, tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade"),
        ({"weights_sha256": "0"}, "checksum"),
        ({"model": {"kind": "os.system", "settings": {}, "fitted": {}}}, "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(predictor, tmp_path, change, message):
    qmolprop.save(predictor, tmp_path)
    manifest = tmp_path / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        qmolprop.load(tmp_path)


def test_presets_and_searches():
    recipe = Recipe("hq-mlp", {"n_qubits": 9, "epochs": 5}, preset="pka")
    hybrid = recipe.estimator()
    assert (hybrid.n_qubits, hybrid.base.hidden, hybrid.base.epochs) == (9, (1024, 512, 256), 5)
    assert recipe.feature_names(False) == "maccs+avalon"
    assert Recipe("mlp+egc", preset="melting_point").feature_names(False) == "graph+maccs+avalon"
    sizes = {
        np.prod([len(v) for v in Recipe(name, search="small").estimator().grid.values()])
        for name in MODELS
        if name != "median"
    }
    assert sizes == {6}


@pytest.mark.parametrize("name", ["hq-dmpnn", "vqr"])
def test_a_searched_model_can_be_saved(name, molecules, tmp_path):
    recipe = Recipe(name, tiny(name).settings, search="small")
    fitted = train(table_task(molecules[::6], ["y"]), recipe, tmp_path)
    pd.testing.assert_frame_equal(qmolprop.load(tmp_path).predict("CCO"), fitted.predict("CCO"))
