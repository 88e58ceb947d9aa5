import pandas as pd
import pytest

from qmolprop.datasets.curation import Curated
from qmolprop.models import catalog
from qmolprop.studies import amine_cells, amines, bde, extensions
from qmolprop.studies.replay import label_savings
from qmolprop.workflows.tasks import table_task


def test_the_bond_study_on_a_made_up_table(bonds, tmp_path, monkeypatch):
    class Brief(catalog.Recipe):
        def estimator(self):
            short = {"max_iter": 4, "reps": 1, "n_estimators": 2, "epochs": 2}
            return catalog.Recipe(self.model, self.settings | short, search=self.search).estimator()

    monkeypatch.setattr(bde, "Recipe", Brief)
    monkeypatch.setattr(bde, "read_bonds", lambda: bonds)
    outcome = bde.reproduce_bde(tmp_path, bde.Budget(60, 200, 2, cobyla_steps=5, forest_members=2))

    metrics = outcome.metrics.set_index(["recipe", "features", "model"]).sort_index()
    assert len(metrics.loc["paper", "paper"]) == 8
    assert metrics["paper_mae"]["default", "paper", "qcnn"] == 8.85
    assert metrics["mae"]["default", "paper", "qsvr"] < metrics["mae"]["default", "paper", "median"]
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert predictions.groupby("smiles")["fold"].nunique().max() == 1
    assert predictions.groupby(["recipe", "features", "model"]).size().nunique() == 1
    assert len(list((tmp_path / "figures").iterdir())) == 2 * 15
    assert "vqr-unentangled" in set(pd.read_csv(tmp_path / "verdicts.csv")["against"])


def test_the_amine_study_on_a_made_up_table_continues_from_its_cells(
    molecules, tmp_path, monkeypatch
):
    task = table_task(molecules, ["y"])
    monkeypatch.setattr(
        amines, "dataset_task", lambda name: type(task)(**vars(task) | {"name": name})
    )
    budget = amines.Budget(
        60, 2, epochs=1, narrowing=64, learning_rate=0.01, scanned_qubits=(4, 20)
    )
    first = amines.reproduce_amines(tmp_path, budget, properties=["pka"]).metrics

    assert pd.read_csv(tmp_path / "table-3.csv")["paper_mae"].count() == 8
    assert pd.read_csv(tmp_path / "table-S3.csv")["paper_mae"].count() == 9
    assert pd.read_csv(tmp_path / "qubit-scan.csv")["qubits"].tolist() == [4, 9, 20]
    verdicts = pd.read_csv(tmp_path / "verdicts.csv")
    assert verdicts["part"].value_counts().to_dict() == {"controls": 18, "heads": 9, "tables": 6}
    assert pd.read_csv(tmp_path / "heads.csv")["pka"].nunique() == 10
    gains = pd.read_csv(tmp_path / "table-2.csv", index_col="variant")
    assert gains.loc["HQFi/4Q", ["paper_r2_gain", "paper_mae_gain"]].tolist() == pytest.approx(
        [0.33, 7.55], abs=0.01
    )

    monkeypatch.setattr(amine_cells, "fit_clone", lambda *_, **__: pytest.fail("a cell was redone"))
    pd.testing.assert_frame_equal(
        amines.reproduce_amines(tmp_path, budget, properties=["pka"]).metrics, first
    )
    for part in amines.PARTS:
        alone = amines.reproduce_amines(tmp_path, budget, properties=["pka"], parts=[part]).metrics
        assert 0 < len(alone) < len(first)
        assert alone["mae"].isin(first["mae"]).all()


def test_the_extensions_study_on_made_up_tables(bonds, tmp_path, monkeypatch):
    table = bonds.rename(columns={"molecule": "smiles"})
    small = table[table["smiles"].str.len() < 4]
    whole = pd.concat([small.assign(set="train"), table[-50:].assign(set="test")])
    monkeypatch.setattr(extensions, "load_bonds", lambda: Curated(whole))
    monkeypatch.setattr(extensions, "load_measured_bonds", lambda: Curated(small))
    budget = extensions.Budget(6, 2, epochs=1, pool=12, labels=(10, 20), seeds=1)
    metrics = extensions.reproduce_extensions(tmp_path, budget).metrics.set_index("model")

    assert metrics["featurising_ms"]["gbm + xtb"] > metrics["featurising_ms"]["gbm"]
    assert pd.read_csv(tmp_path / "predictions.csv").groupby("model").size().nunique() == 1
    assert len(pd.read_csv(tmp_path / "verdicts.csv")) == 9
    measured = pd.read_csv(tmp_path / "measurements.csv", index_col="correction")
    assert (measured.loc["svr"] < measured.loc["none"]).all()
    curves = pd.read_csv(tmp_path / "replay.csv")
    assert curves.groupby("labels")["mae"].nunique().tolist() == [1, 4]  # one start for all


def test_the_share_of_labels_that_matches_random_choice():
    errors = {"random": [4, 3, 2], "good": [4, 2, 1], "bad": [4, 3.5, 3]}
    curves = pd.DataFrame(errors, [100, 200, 400]).stack().rename_axis(["labels", "strategy"])
    shares = label_savings(curves.reset_index(name="mae").eval("rmse = mae"))["mae_label_share"]
    assert shares.fillna(0).tolist() == pytest.approx([1, 0.5, 0])
