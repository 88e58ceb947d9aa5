import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import qmolprop


@pytest.fixture
def table(molecules, tmp_path):
    molecules.assign(fold=molecules.index % 3).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_help_loads_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "qmolprop", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "reproduce" in done.stdout
    assert not re.search("torch|pandas|numpy|rdkit", done.stderr)


def test_listings(cli):
    assert "hq-dmpnn" in cli("models")[1]
    assert "non-commercial" in cli("datasets")[1]


def test_train_then_predict(cli, table, tmp_path):
    (noise := tmp_path / "noise.toml").write_text("two_qubit_error = 0.02\n")
    model = tmp_path / "model"
    options = ["--model", "hq-mlp", "--epochs", 2, "--noise", noise, "--set", "hidden=[8]"]
    assert cli("train", "-i", table, "--target-columns", "y", *options, "-o", model)[0] == 0
    hybrid = qmolprop.load(model).models["y"].estimator_
    assert (hybrid.noise.two_qubit_error, hybrid.base.hidden) == (0.02, (8,))

    status, output, note = cli("predict", "CCO", "C1C", "--model-path", model, "--temperature", 310)
    found = pd.read_csv(io.StringIO(output))
    assert list(found) == [
        "smiles",
        "temperature_K",
        "y_pred",
        "y_lower",
        "y_upper",
        "y_in_domain",
        "error",
        "taken_as",
        "note",
    ]
    assert found["y_pred"][0] == pytest.approx(
        qmolprop.load(model).predict("CCO", temperature_K=310)["y_pred"][0]
    )
    assert status == 0
    assert "1 of the rows" in note
    assert cli("predict", "C", "--model-path", model, "-o", model / "weights.safetensors")[0] == 1


def test_compare_writes_controls_and_verdicts(cli, table, tmp_path):
    options = ["--models", "qsvr", "hq-mlp", "--epochs", 2, "--folds-column", "fold", "-j", 1]
    status, output, _ = cli(
        "compare", "-i", table, "--target-columns", "y", *options, "-o", tmp_path
    )
    assert status == 0
    assert "report.html" in output
    metrics = pd.read_csv(tmp_path / "metrics.csv", index_col="model")
    assert set(metrics.index) == {
        "qsvr",
        "qsvr-unentangled",
        "qsvr-inputs",
        "best",
        "hq-mlp",
        "hq-mlp-unentangled",
        "hq-mlp-control",
        "gbm",
        "median",
    }
    assert metrics["mae"]["qsvr"] < metrics["mae"]["median"] / 2
    predictions = pd.read_csv(tmp_path / "predictions.csv").merge(pd.read_csv(table), on="smiles")
    assert len(predictions) == 9 * 80
    assert (predictions["fold_x"] == predictions["fold_y"]).all()
    assert (predictions["actual"] == predictions["y"]).all()
    assert len(pd.read_csv(tmp_path / "verdicts.csv").query("question == 'control'")) == 8
    assert json.loads((tmp_path / "settings.json").read_text())["split"] == "given"
    assert "geometric difference" in (tmp_path / "report.html").read_text()


def test_each_model_faces_the_baseline_on_its_own_features(cli, table, tmp_path):
    options = [
        "--models",
        "svr",
        "--features",
        "maccs,physchem",
        "--folds",
        2,
        "-j",
        1,
    ]
    assert cli("compare", "-i", table, "--target-columns", "y", *options, "-o", tmp_path)[0] == 0
    pairs = pd.read_csv(tmp_path / "verdicts.csv")[["model", "against"]].to_numpy().tolist()
    assert pairs[:4] == [
        [f"svr [{features}]", f"{control} [{features}]"]
        for features in ("maccs", "physchem")
        for control in ("gbm", "best")
    ]


def test_compare_on_bonds_gives_the_same_on_two_processes(cli, bonds, tmp_path):
    bonds.to_csv(tmp_path / "bonds.csv", index=False)
    options = [
        "--target-columns",
        "bde",
        "--models",
        "svr",
        "--features",
        "paper,rich",
        "--no-controls",
    ]
    for jobs in "12":
        assert (
            cli(
                "compare", "-i", tmp_path / "bonds.csv", *options, "-j", jobs, "-o", tmp_path / jobs
            )[0]
            == 0
        )
    one, two = (pd.read_csv(tmp_path / jobs / "predictions.csv") for jobs in "12")
    pd.testing.assert_frame_equal(one, two)
    assert one.groupby("smiles")["fold"].nunique().max() == 1
    assert set(one["model"]) == {"svr [paper]", "svr [rich]"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bde", "either molecules or"),
        ("bde -i missing.csv", "No such file"),
        ("bde -i table.csv -o table.csv", "replace the input"),
        ("bde CC --draw a.pdf", ".svg or .png"),
        ("bde CC --head quantum --noise ibm_x", "ibm_fez"),
        ("predict CC --model-path .", "holds no model"),
        ("train -i table.csv --model svr -o m", "--target-columns"),
        ("train -i table.csv --target-columns z --model svr -o m", "No column 'z'"),
        ("train -i table.csv --target-columns y --model svm -o m", "Choose from"),
        ("train -i table.csv --target-columns y --model svr --epochs 3 -o m", "'epochs'"),
        ("train -i table.csv --target-columns y --model svr --set C=big -o m", "default is 10"),
        ("train -i table.csv --target-columns y --model svr --set C=-1 -o m", "C cannot be"),
        ("train -i table.csv --target-columns y --model mlp --set batch_size=0 -o m", "batch_size"),
        ("train -i table.csv --target-columns y --model bondnet -o m", "bond_index"),
        ("train -i table.csv --target-columns y --model vqr --n-qubits 99 -o m", "memory"),
        ("train -i table.csv --target-columns y --descriptors-columns y --model rf -o m", "differ"),
        ("compare -i table.csv --target-columns y --models rf --folds 200 -o m", "too few"),
        ("predict MEA --temperature 40", "kelvin"),
        ("predict MEA --noise ibm_fez", "--head quantum"),
        ("predict MEA -o out.xlsx", "out.csv"),
        ("predict MEA -o .", "is a folder"),
        ("screen MEA C1C --strict -o m", "invalid SMILES"),
        ("screen --criteria missing.toml -o m", "Cannot read"),
        ("bde CC --level g5", "Choose from"),
        ("suggest C1C", "no usable row"),
        ("compute C --method mp2", "Choose from"),
        ("export --model-path bde", "-o FOLDER"),
        ("train -i table.csv --target-columns y --baseline shipped -o m", "bond_index"),
        ("train -i table.csv --target-columns y --calibration isotonic -o m", "--baseline"),
        ("rebuild --model bde-g4 -o m", "with -i"),
        ("rebuild --model properties -i table.csv -o m", "properties takes none"),
        ("reproduce bde --extensions --split random -o m", "--split has no effect"),
        ("predict -i table.csv -i table.csv", "given 2 times"),
        ("predict MEA --temperature 300 --temperature 310", "given 2 times"),
        ("screen -i table.csv -o m", "one temperature"),
        ("compute C --functional b3lyp-d9", "cannot run it"),
        ("compute C --basis sto-3g@9s", "cannot run it"),
        ("compute C --method xtb --basis sto-3g", "takes no"),
        ("reproduce bde --budget huge -o m", "quick"),
        ("reproduce amines --properties colour -o m", "pka"),
    ],
)
def test_mistakes_end_in_a_message(cli, table, monkeypatch, arguments, message):
    monkeypatch.chdir(table.parent)
    status, _, error = cli(*arguments.split())
    assert status == 1
    assert message in error


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("predictions.csv", "compare --models svr --target-columns y"),
        ("metrics.csv", "compare --models svr --target-columns y"),
        ("candidates.csv", "screen"),
    ],
)
def test_an_input_inside_the_output_folder_is_never_replaced(name, command, cli, table):
    before, path = table.read_text(), table.rename(table.with_name(name))
    status, _, error = cli(*command.split(), "-i", path, "-o", path.parent)
    assert (status, path.read_text()) == (1, before)
    assert "would replace the input" in error
