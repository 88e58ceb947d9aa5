import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qmolprop
from qmolprop import InputError
from qmolprop.chem.molecules import parse
from qmolprop.features.graph_rows import graph_rows
from qmolprop.pretrained.properties.embedding import PropertyInputs
from qmolprop.pretrained.properties.predictor import Queries
from qmolprop.uncertainty.estimates import estimate_columns

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format-1/*")), ids=lambda path: path.name)
def test_trained_models_predict_as_they_did(folder):
    expected = pd.read_csv(folder / "expected.csv")
    if folder.name == "delta-shipped":  # a correction inherits its low level's flags, all off here
        expected["bde_in_domain"] = False
    results = expected.filter(regex="^prediction$|_(pred|upper|in_domain)$")
    found = qmolprop.load(folder).predict(expected.drop(columns=list(results)))
    found["prediction"] = found.filter(like="_pred").iloc[:, 0]
    pd.testing.assert_frame_equal(found[list(results)], results, rtol=1e-4)


def rebuilt(name):
    folder = FIXTURES / "format-1-rebuilt" / name
    return qmolprop.load(folder), pd.read_csv(folder / "expected.csv")


def test_a_rebuilt_bond_model_and_its_correction_predict_as_they_did():
    (model, expected), (correction, expected_g4) = rebuilt("bde"), rebuilt("bde-g4")
    embedding = model.encoder.embed(graph_rows(expected))
    dft = model.estimate_embedded(embedding)
    assert dft["bde"].in_domain.tolist() == expected["in_domain"].tolist()
    np.testing.assert_allclose(dft["bde"].values, expected["bde_pred"], rtol=1e-5)
    np.testing.assert_allclose(dft["bde"].half_widths, expected["half_width"], rtol=1e-4)
    corrections, features = correction.corrections(embedding, dft["bde"])
    half_widths = correction.interval_.half_widths(features)
    np.testing.assert_allclose(dft["bde"].values + corrections, expected_g4["bde_pred"], rtol=1e-5)
    np.testing.assert_allclose(half_widths, expected_g4["half_width"], rtol=1e-4)


def test_a_rebuilt_property_model_predicts_as_it_did():
    model, expected = rebuilt("properties")
    embedding = model.embed(PropertyInputs.of([parse(smiles) for smiles in expected.pop("smiles")]))
    queries = Queries(embedding, np.arange(len(expected)), expected.pop("temperature_K").to_numpy())
    found = pd.DataFrame(estimate_columns(model.estimate(queries)))
    pd.testing.assert_frame_equal(found[list(expected)], expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["auto", "delta-shipped", "hq-mlp"])
def test_an_old_model_can_be_saved_anew(name, tmp_path):
    old = qmolprop.load(FIXTURES / "format-1" / name)
    rows = pd.read_csv(FIXTURES / "format-1" / name / "expected.csv")
    qmolprop.save(old, tmp_path)
    pd.testing.assert_frame_equal(qmolprop.load(tmp_path).predict(rows), old.predict(rows))


@pytest.mark.parametrize("key", ["dual_coef_", "half_width_", "domains", "settings", "array"])
def test_a_changed_key_gives_a_message(key, tmp_path):
    manifest = shutil.copytree(FIXTURES / "format-1/svr", tmp_path / "svr") / "model.json"
    manifest.write_text(manifest.read_text().replace(f'"{key}"', f'"x{key}"'))
    with pytest.raises(InputError, match="damaged"):
        qmolprop.load(manifest)
