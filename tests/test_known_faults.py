"""Faults that users of other tools have reported, one test for each."""

import io
import json
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import qmolprop
from qmolprop import InputError, progress, storage
from qmolprop.models import MLP, QSVR, VQR, Conformal, Hybrid, Linear
from qmolprop.models.catalog import Recipe
from qmolprop.nn import QuantumHead
from qmolprop.tables.reading import read_chunks
from qmolprop.tables.streaming import write_results
from qmolprop.workflows import properties
from qmolprop.workflows.tasks import table_task
from qmolprop.workflows.train import train
from tests.samples import MOLECULES, respellings

X = np.random.default_rng(0).random((40, 2))
Y = 1000 * X.sum(axis=1)
RELEASED = Path(__file__).parent / "fixtures" / "format-1"


@pytest.mark.parametrize(
    ("model", "bar"),
    [
        (VQR(reps=1, max_iter=9), "LBFGS"),
        (VQR(reps=1, max_iter=9, optimizer="cobyla"), "COBYLA"),
        (Hybrid(MLP(epochs=3), strategy="scratch"), "Training"),
    ],
)
def test_no_optimiser_is_silent(model, bar, monkeypatch):
    steps = []

    @contextmanager
    def task(description, total):
        yield lambda *_, **note: steps.append(description)

    monkeypatch.setattr(progress, "task", task)
    model.fit(X, Y)
    assert steps.count(bar) >= 3


def test_outputs_are_not_confined_to_one_and_equal_rows_agree():
    found = VQR(reps=2).fit(X, Y).predict(np.vstack([X, X]))
    assert np.ptp(found) > 1000
    np.testing.assert_array_equal(found[:40], found[40:])


def test_a_quantum_model_reloads_fitted_in_a_new_process(tmp_path):
    qmolprop.save(model := QSVR().fit(X, Y), tmp_path)
    code = f"import qmolprop; print(qmolprop.load({str(tmp_path)!r}).predict([[0.5, 0.5]])[0])"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert float(found) == pytest.approx(model.predict([[0.5, 0.5]])[0])


def test_noise_gives_no_nan_a_batch_equals_its_rows_and_a_nan_stops_training():
    head, rows = QuantumHead(2, 3, "ibm_yonsei"), torch.tensor([[0, 0], [1e30, -1e30], [1.0, 2]])
    head(rows).sum().backward()
    assert head.weight.grad.isfinite().all()
    torch.testing.assert_close(head(rows), torch.cat([head(row[None]) for row in rows]))
    with pytest.raises(InputError, match="not finite"):
        MLP(learning_rate=1e30, epochs=3).fit(X, Y)


@pytest.mark.parametrize("function", ["predict_properties", "predict_bde", "screen"])
def test_a_bad_smiles_keeps_its_row_and_stops_nothing(function):
    found = getattr(qmolprop, function)(["N", "c1cc", "N"])
    assert (found["error"] != "").tolist() == [False, True, False]


@pytest.mark.parametrize(("rows", "jobs"), [(7, 1), (3, 2)])
def test_order_holds_over_batch_sizes_and_workers(rows, jobs, monkeypatch):
    expected = qmolprop.predict_properties(MOLECULES)
    monkeypatch.setattr(properties, "CHUNK_ROWS", rows)
    found = qmolprop.predict_properties(MOLECULES, n_jobs=jobs)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("name", ["dmpnn", "svr"])
def test_spellings_of_a_chiral_molecule_agree(name, molecules, tmp_path):
    recipe = Recipe(name, {"epochs": 1, "width": 16} if name == "dmpnn" else {})
    found = train(table_task(molecules, "y"), recipe, tmp_path).predict(
        respellings("C[C@H]1CC[C@@H](O)[C@H]1N", 8)
    )
    assert np.ptp(found["y_pred"]) < 1e-4


def test_the_handling_of_inputs_is_stored_in_the_model(molecules, tmp_path):
    fitted = train(table_task(molecules, "y"), Recipe("svr", features="maccs"), tmp_path)
    pd.testing.assert_frame_equal(qmolprop.load(tmp_path).predict("CN.Cl"), fitted.predict("CN.Cl"))
    shipped = Path(storage.__file__).parent / "pretrained/weights/properties" / "model.json"
    assert json.loads(shipped.read_text())["model"]["settings"]["standardisation"]


def test_model_files_name_no_class_or_module():
    manifests = list(RELEASED.glob("*/model.json"))
    assert manifests
    for manifest in manifests:
        assert qmolprop.load(manifest).featurizer
        assert "qmolprop." not in manifest.read_text()


def test_a_network_larger_than_its_weights_is_refused_before_it_is_built(tmp_path):
    qmolprop.save(MLP((8,), epochs=1).fit(X, Y), tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    manifest["model"]["settings"]["hidden"] = {"tuple": [10**6, 10**6]}
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="do not bear out"):
        qmolprop.load(tmp_path)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        (tmp_path / "in.csv").write_text("smiles\n" + "CCO\n" * count)
        tracemalloc.start()
        chunks = read_chunks(tmp_path / "in.csv", None, 500)
        write_results(lambda chunk: chunk.assign(error=""), chunks, tmp_path / "out.csv", 1, "%g")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60_000) < 2 * peak(6000)


def test_ring_stereo_gives_a_full_table():
    found = qmolprop.predict_bde("C[C@H]1CC[C@@H](O)CC1")
    assert len(found) >= 8
    assert found["bde_pred"].notna().all()


def test_columns_carry_units_and_every_gap_has_a_reason(cli):
    found = pd.read_csv(io.StringIO(cli("predict", "CCO", "[Na+].[Cl-]", "NCCO")[1]))
    values = found.filter(like="_pred")
    assert [name.split("_")[-2] for name in values] == ["pka", "cP", "mmHg", "degC", "degC"]
    assert values.isna().any(axis=1).equals(found[["note", "error"]].notna().any(axis=1))


def test_intervals_cover_with_a_small_calibration_set():
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        x = rng.random((220, 1))
        y = x[:, 0] + rng.normal(size=220)
        model = Conformal(Linear()).fit(x[:20], y[:20])
        covered.append(np.mean(np.abs(model.predict(x[20:]) - y[20:]) <= model.half_width_))
    assert np.mean(covered) >= 0.89
