import json

import numpy as np
import pytest

import qmolprop
from qmolprop import InputError
from qmolprop.models import MLP, SVR
from qmolprop.storage.folders import manifest_checksum

X = np.random.default_rng(0).random((40, 2))


@pytest.fixture
def folder(tmp_path):
    qmolprop.save(MLP((8,), epochs=1).fit(X, X.sum(axis=1)), tmp_path)
    return tmp_path


def rewrite(folder, change):
    """Edit the manifest as a program would, with a checksum to match."""
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    manifest["manifest_sha256"] = manifest_checksum(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def test_a_model_is_not_overwritten_unasked(folder):
    with pytest.raises(InputError, match="already holds"):
        qmolprop.save(SVR(), folder)
    assert isinstance(qmolprop.load(folder), MLP)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"dropout": 0.05', '"dropout": 0.06'),
        ('"fitted"', '"fitter"'),
        ('"format_version": 2', '"format_version": 1'),
        ('"manifest_sha256"', '"manifest_sha255"'),
    ],
)
def test_a_changed_character_is_noticed(folder, old, new):
    text = (folder / "model.json").read_text()
    (folder / "model.json").write_text(text.replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        qmolprop.load(folder)


def test_other_line_endings_are_no_damage(folder):
    expected, manifest = qmolprop.load(folder).predict(X), folder / "model.json"
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(qmolprop.load(folder).predict(X), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=99), "Upgrade"),
        (lambda m: m.update(weights_sha256="0"), "weights.safetensors does not match"),
        (lambda m: m["model"].update(kind="os.system"), "KeyError"),
        (lambda m: m["model"].update(kind="models.neural.mlp.MLP"), "KeyError"),
    ],
)
def test_a_newer_model_or_one_that_names_code_is_refused(folder, change, message):
    rewrite(folder, change)
    with pytest.raises(InputError, match=message):
        qmolprop.load(folder)


def test_a_new_file_names_no_class_or_module(folder):
    text = (folder / "model.json").read_text()
    assert [word for word in ("qmolprop.", "MLP", "torch", "sklearn") if word in text] == []


def test_a_network_larger_than_its_weights_is_refused_before_it_is_built(folder, monkeypatch):
    rewrite(folder, lambda m: m["model"]["settings"].update(hidden={"tuple": [5000, 5000]}))
    monkeypatch.setattr(MLP, "build", lambda _: pytest.fail("it was built"))
    with pytest.raises(InputError, match="do not bear out"):
        qmolprop.load(folder)
