import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qmolprop
from qmolprop import InputError, quantum
from qmolprop.models import MLP, QSVR, VQR, Hybrid, Search
from qmolprop.models.catalog import Recipe
from qmolprop.models.controls import line_up
from qmolprop.models.shared_settings import with_settings

RINGS = {"c1ccccc1": 7, "C1CC1": 6, "C1CCOC1": 5}
RNG = np.random.default_rng(0)
X = RNG.random((150, 3))
ADDITIVE = np.sin(5 * X[:, 0]) + 4 * (X[:, 1] - 0.5) ** 2 + X[:, 2] + RNG.normal(0, 0.05, len(X))


def test_on_an_additive_target_no_circuit_beats_its_twin():
    found = qmolprop.compare(X, ADDITIVE, ["vqr", "qcnn", "qsvr"], settings={"vqr.reps": 5})
    against_twins = found.verdicts[found.verdicts["against"].str.endswith("unentangled")]
    assert len(against_twins) == 3
    assert "better" not in set(against_twins["verdict"])
    assert all("shows no advantage" in sentence for sentence in found.conclusions)


def test_on_a_target_made_by_an_entangled_circuit_that_circuit_wins():
    circuit = quantum.zz_feature_map(3, 1) + quantum.real_amplitudes(3, 1)
    y = quantum.expectation(circuit, "ZZZ", 2 * X, np.linspace(0.2, 1, 6))[:, 0].numpy()
    model = VQR(circuit=circuit, observables="ZZZ", scale_features=False)
    found = qmolprop.compare(2 * X, y, {"mine": model}, repeats=2)
    assert "beats all its controls" in found.conclusions[0]
    assert found.predictions["fold"].nunique() == 10


def test_anything_can_enter(molecules):
    models = {
        "neighbours": make_pipeline(StandardScaler(), KNeighborsRegressor()),
        "mine": quantum.angle_encoding(2) + quantum.efficient_su2(2, 1),
        "tuned": Search(QSVR(2), {"C": [1.0, 10.0]}),
        "linear": "Linear",
    }
    found = qmolprop.compare(molecules, "y", models, folds=2)
    roles = found.metrics.set_index("model")["role"]
    assert roles[list(models)].tolist() == ["classical", "quantum", "quantum", "classical"]
    assert roles["tuned-unentangled"] == roles["mine-inputs"] == roles["best"] == "control"
    assert found.verdict("linear", "median")["mae_difference"].item() < 0
    assert found.fits.query("model == 'tuned'")["chosen"].str.startswith("C=").all()
    assert "<table" in found._repr_html_()


def test_descriptors_alone_equal_their_matrix(molecules):
    table = molecules.assign(a=X[: len(molecules), 0], y=ADDITIVE[: len(molecules)])
    options = {"controls": False, "features": "none", "descriptors": ["a"]}
    found = qmolprop.compare(table, "y", "linear", **options).predictions
    assert set(found["features"]) == {"none"}
    matrix = qmolprop.featurize(table, "none", descriptors=["a"])
    np.testing.assert_allclose(matrix[:, 0], table["a"], rtol=1e-6)


def test_a_table_of_descriptors_needs_no_molecules(tmp_path):
    table = pd.DataFrame(X.round(3), columns=["C", "N", "O"]).assign(y=ADDITIVE)  # also SMILES
    options = {"controls": False, "descriptors": ["C", "N", "O"]}
    expected = qmolprop.compare(X.round(3), ADDITIVE, "svr", controls=False).metrics["mae"]
    assert qmolprop.compare(table, "y", "svr", **options).metrics["mae"].equals(expected)
    with_controls = qmolprop.compare(table, "y", "svr", descriptors=["C", "N", "O"]).metrics
    assert set(with_controls["model"]) == {"svr", "gbm", "best", "median"}
    assert set(with_controls["features"]) == {"none"}
    path = tmp_path / "table.csv"
    path.write_text("My results\n\n" + table.to_csv(index=False, sep=";", decimal=","))
    found = qmolprop.compare(path, "y", "svr", smiles_column="none", output=tmp_path, **options)
    assert found.metrics["mae"].equals(expected)
    with pytest.raises(InputError, match="row 3: N is missing"):
        qmolprop.compare(table.assign(N=table["N"].drop(3)), "y", "svr", **options)
    with pytest.raises(InputError, match="reads molecules"):
        qmolprop.compare(table, "y", "dmpnn", **options)
    with pytest.raises(InputError, match="train needs molecules"):
        qmolprop.train(table, "y", "svr", descriptors=["C"], smiles_column="none")


def test_featurize_and_train_agree_with_their_parts(molecules, tmp_path):
    matrix = qmolprop.featurize(["CCO", "ethanol", "CCN"], "maccs")
    assert matrix.shape == (3, 166)
    assert (matrix[0] == matrix[1]).all()
    assert (matrix[0] == qmolprop.featurize("OCC", "maccs")[0]).all()
    model = qmolprop.train(molecules, "y", VQR(2, reps=1), output=tmp_path / "model")
    pd.testing.assert_frame_equal(
        qmolprop.load(tmp_path / "model").predict("CCO"), model.predict("CCO")
    )
    assert (
        qmolprop.train(molecules, "y", KNeighborsRegressor()).predict("CCO")["y_pred"].notna().all()
    )
    with pytest.raises(InputError, match="KNeighborsRegressor"):
        qmolprop.train(molecules, "y", KNeighborsRegressor(), output=tmp_path / "other")


def test_a_setting_has_one_meaning_and_weakens_no_control():
    recipes = [Recipe("vqr"), Recipe("gbm")]
    with pytest.raises(InputError, match=r"vqr\.max_iter"):
        with_settings(recipes, {"max_iter": 20})
    with pytest.raises(InputError, match="label"):
        with_settings(recipes, {"deep.reps": 2})
    everyone = line_up(with_settings(recipes, {"gbm.max_iter": 20, "n_qubits": 3}), True, False)
    estimators = {label: recipe.estimator() for label, recipe in everyone.recipes.items()}
    assert estimators["gbm"].max_iter == 20
    assert estimators["gbm (control)"].max_iter == estimators["vqr"].max_iter == 300
    assert estimators["vqr-inputs"].n_qubits == 3
    assert everyone.controls["vqr"] == ["vqr-unentangled", "vqr-inputs", "gbm (control)", "best"]
    with pytest.raises(InputError, match="Two models"):
        line_up([Recipe("vqr"), Recipe("vqr", {"reps": 2})], True, False)


def test_controls_get_as_much_tuning():
    everyone = line_up([Recipe("qsvr", search="small"), Recipe("svr", search="paper")], True, False)
    points = {label: recipe.n_search_points for label, recipe in everyone.recipes.items()}
    assert min(points[label] for label in ("qsvr-inputs", "gbm", "best")) >= points["svr"] > 6
    assert points["qsvr-unentangled"] == points["qsvr"]


def test_the_seed_reaches_the_models(molecules):
    table = molecules.assign(part=np.arange(len(molecules)) % 2)
    options = {"folds": "part", "controls": False, "settings": {"n_estimators": 3}}
    first, again, other = (
        qmolprop.compare(table, "y", "rf", seed=seed, **options).metrics["mae"].item()
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_sweeps_keep_the_held_out_rows():
    sweeps = {"train_size": [10, 100], "shots": [10, None]}
    found = qmolprop.compare(X, ADDITIVE, VQR(reps=3), folds=3, controls=False, sweeps=sweeps)
    maes = found.sweeps.set_index("value")["mae"].tolist()
    assert maes[1] == maes[3] == found.metrics["mae"].item() < min(maes[0], maes[2])
    with pytest.raises(InputError, match="from 3 to 100"):
        qmolprop.compare(X, ADDITIVE, "linear", folds=3, sweeps={"train_size": [101]})


def test_the_report_opens_with_what_the_terminal_concludes(cli, molecules, tmp_path):
    molecules.rename(columns={"y": "<i>y_%"}).to_csv(tmp_path / "table.csv", index=False)
    options = "--models shallow=vqr,deep=vqr --set reps=1 --set deep.reps=2 --n-qubits 2 --folds 2"
    options += " --sweep noise=none,ibm_fez --set max_iter=20 -j 1 --target-columns <i>y_%"
    status, output, _ = cli(
        "compare", "-i", tmp_path / "table.csv", *options.split(), "-o", tmp_path
    )
    assert status == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    sentences = [line for line in output.splitlines() if line.startswith("On <i>")]
    assert len(sentences) == 2
    assert page.index(sentences[1].partition(", ")[2]) < page.index("<h2>")
    assert "<i>" not in page
    assert "reps=2" in page
    assert "worst predictions of deep" in page
    models = json.loads((tmp_path / "settings.json").read_text())["models"]
    assert [models[f"{label}-unentangled"]["reps"] for label in ("shallow", "deep")] == [1, 2]
    assert r"\toprule" in (tmp_path / "tables/metrics.tex").read_text()
    assert (tmp_path / "figures/sweep-noise.svg").exists()


def test_the_page_fits_a_phone_and_a_sheet(browser, molecules, tmp_path):
    report = qmolprop.compare(molecules, "y", QSVR(2), folds=2, output=tmp_path).report
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.goto(report.as_uri())
        for media, width in (("screen", 360), ("print", 700)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 640})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator(".conclusion").bounding_box()["y"] < 200
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.parametrize("reps", range(5))
def test_a_twin_of_any_depth_follows_a_plain_sine(reps):
    angles, y = 6.28 * X, np.sin(6.28 * X).sum(axis=1)
    twin = VQR(reps=reps, entanglement="none", scale_features=False).fit(angles, y)
    assert twin.score(angles, y) > 0.99


def test_a_twin_reads_its_models_parity():
    y = np.cos(6 * X).prod(axis=1)
    twin = VQR(recipe="paper", reps=0, entanglement="none", scale_features=False).fit(6 * X, y)
    assert twin.score(6 * X, y) > 0.99


@pytest.mark.parametrize("depth", [2, 3, 5])
def test_a_hybrids_twin_trains_as_soon_as_the_hybrid(depth):
    hybrid, twin = (
        Hybrid(MLP(epochs=25), depth=depth, strategy="frozen", head=head).fit(X, ADDITIVE)
        for head in ("quantum", "unentangled")
    )
    assert twin.score(X, ADDITIVE) > hybrid.score(X, ADDITIVE) - 0.05


def test_the_inputs_control_stands_behind_the_same_pipeline():
    model = make_pipeline(SelectKBest(f_regression, k=2), VQR(max_iter=5))
    control = Recipe(model).controls()["inputs"].estimator().fit(X, ADDITIVE)
    assert control[-1].n_features_in_ == 2


def test_folds_that_come_again_add_no_certainty():
    smiles = [f"{'C' * n}{ring}" for ring, count in RINGS.items() for n in range(count)]
    table = pd.DataFrame({"smiles": smiles, "y": ADDITIVE[: len(smiles)]})
    once, often = (
        qmolprop.compare(
            table, "y", ["linear", "median"], split="scaffold", folds=3, repeats=n, controls=False
        ).verdicts
        for n in (1, 4)
    )
    pd.testing.assert_frame_equal(once, often)


def test_an_ensembles_members_keep_their_own_seeds():
    model = VotingRegressor([(f"t{n}", ExtraTreesRegressor(1, random_state=n)) for n in range(3)])
    assert [t.random_state for _, t in Recipe(model).seeded(5).estimator().estimators] == [5, 6, 7]


def test_a_sweep_tells_circuits_apart_and_a_rerun_leaves_none_of_its_files(tmp_path):
    circuits = [
        quantum.angle_encoding(3) + quantum.real_amplitudes(3, 1, pairs)
        for pairs in ("linear", "reverse_linear")
    ]
    options = {"folds": 2, "controls": False, "output": tmp_path}
    found = qmolprop.compare(X, ADDITIVE, VQR(max_iter=3), sweeps={"circuit": circuits}, **options)
    assert found.sweeps["mae"].nunique() == 2
    (tmp_path / "figures/mine.svg").touch()
    qmolprop.compare(X, ADDITIVE, "linear", **options)
    assert {path.stem for path in tmp_path.glob("*/*")} == {"errors", "parity", "metrics", "mine"}


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("gcn", {}),
        ("linear", {"folds": KFold(3)}),
        ("linear", {"seed": None}),
        ("linear", {"sweeps": {"train_size": 10}}),
        (GridSearchCV(QSVR(), {"entanglement": ["linear", "full"]}), {}),
    ],
)
def test_what_cannot_be_compared_is_refused(model, options):
    with pytest.raises(InputError):
        qmolprop.compare(X, ADDITIVE, model, **options)
