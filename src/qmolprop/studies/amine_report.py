"""The report of `qmolprop reproduce amines`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from qmolprop.evaluation.crossval import KEYS
from qmolprop.evaluation.metrics import fold_scores, summarise
from qmolprop.models.controls import STRONG_BASELINE
from qmolprop.models.presets import PRESETS
from qmolprop.reports.report import Report
from qmolprop.reports.verdicts import add_verdicts
from qmolprop.studies import amine_figures, amine_heads
from qmolprop.workflows.tasks import Task

_KEYS = [*KEYS, "property", "noise"]
_SCORES = ["train_r2", "train_mae", "r2", "mae"]
_BESIDE_PAPER = [
    *("train_r2", "paper_train_r2", "train_mae", "paper_train_mae"),
    *("r2", "r2_sd", "paper_r2", "mae", "mae_sd", "paper_mae"),
]
_SCALED_TARGETS = "Unlike the paper's, the graph networks scale their targets. "
_IDEAL_AND_FAIR = "recipe == 'default' and noise == 'none'"
_IDEAL_BY_PAPER = "recipe == 'paper' and noise == 'none'"


def amine_report(
    predictions: pd.DataFrame, tasks: Sequence[Task], settings: dict
) -> tuple[Report, pd.DataFrame]:
    """Return the report and its table of metrics."""
    published = pd.read_csv(Path(__file__).with_name("amines_published.csv")).assign(recipe="paper")
    metrics = (
        summarise(predictions, _KEYS)
        .join(predictions.groupby(_KEYS)[["train_r2", "train_mae"]].mean(), on=_KEYS)
        .merge(published.rename(columns={score: f"paper_{score}" for score in _SCORES}), how="left")
    )
    report = Report("Amine properties: hybrid quantum and classical networks")
    rows = "all rows" if settings["rows"] is None else f"about {settings['rows']:,} rows"
    report.text(
        f"For each property: {rows}, {settings['folds']} folds, {settings['epochs']} epochs (the "
        f"paper: 300) at a rate of {settings['learning_rate']:g} in batches of "
        f"{settings['batch_size']}, and Table S2's widths divided by "
        f"{settings['narrowing']} (32 at least). "
        + (_SCALED_TARGETS if settings["scale_targets"] else "")
        + 'Columns that start with "paper" are the published '
        "ones. Only the viscosity data are the paper's own, so the other errors do not compare."
    )
    parts, verdicts = settings["parts"], []
    if "controls" in parts:
        verdicts += _add_controls(report, predictions, metrics)
    if "heads" in parts:
        verdicts += _add_heads(report, predictions, metrics)
    if "controls" in parts:
        _add_flattery(report, metrics)
        _add_scan(report, metrics[metrics["property"] == tasks[0].name], tasks[0].targets[0])
    if "tables" in parts:
        _add_paper_tables(report, metrics)
        _add_relative(report, metrics.query(_IDEAL_BY_PAPER), predictions.query(_IDEAL_BY_PAPER))
        verdicts += _add_own_networks(report, predictions.query(_IDEAL_BY_PAPER))
    if "noise" in parts:
        _add_noise(report, metrics)
    if verdicts:
        report.attach(pd.concat(verdicts), "verdicts.csv")
    report.heading("Data")
    for task in tasks:
        report.table(task.curation, task.name)
    report.attach(metrics, "metrics.csv")
    report.attach(predictions.drop(columns=["row", "train_r2", "train_mae"]), "predictions.csv")
    return report, metrics


def _add_controls(report: Report, predictions: pd.DataFrame, metrics: pd.DataFrame) -> list:
    report.heading("Does the quantum head beat its controls?")
    report.text(
        "Folds by molecule, the epoch picked on an inner split, temperature as an input. A "
        "control has a classical head of the same size; an unentangled twin has as many working "
        "weights and no CNOTs. Both get the same pretraining and epochs as the hybrid."
    )
    fair = predictions.query(_IDEAL_AND_FAIR)
    fair = fair[~fair["model"].str.contains(r",|/(?![49]Q)")]
    verdicts = []
    for name, rows in fair.groupby("property", sort=False):
        scores = metrics.merge(rows[_KEYS].drop_duplicates())
        report.table(
            scores[["model", "features", "mae", "mae_sd", "r2"]], f"{name}: held-out errors."
        )
        pairs = [
            (model, other)
            for model in scores["model"][scores["model"].str.endswith("Q")]
            for other in (f"{model}-unentangled", f"{model}-control", STRONG_BASELINE)
        ]
        verdicts.append(add_verdicts(report, rows, pairs).assign(property=name, part="controls"))
    return verdicts


def _add_heads(report: Report, predictions: pd.DataFrame, metrics: pd.DataFrame) -> list:
    report.heading("Do other gates, entanglement or a grown ansatz help the head?")
    report.text(amine_heads.METHOD)
    fair = predictions.query(_IDEAL_AND_FAIR)
    fair = fair[fair["model"].str.contains(rf"HQFi/{amine_heads.N_QUBITS}Q(?:$|,|-control)")]
    scores = metrics.merge(fair[_KEYS].drop_duplicates())
    scores["head"] = scores["model"].str.partition(" ")[2]
    by_head = scores.pivot_table("mae", "head", "property", sort=False)
    report.table(by_head.reset_index(), "MAE on held-out molecules.", "heads.csv")
    verdicts = []
    for name, rows in fair.groupby("property", sort=False):
        ladder = next(model for model in rows["model"] if model.endswith("Q"))
        pairs = [(f"{ladder}, {design}", ladder) for design in amine_heads.DESIGNS]
        pairs.append((f"{ladder}, grown", f"{ladder}, refitted"))
        report.text(f"On {name}:")
        verdicts.append(add_verdicts(report, rows, pairs).assign(property=name, part="heads"))
    return verdicts


def _add_own_networks(report: Report, predictions: pd.DataFrame) -> list:
    report.heading("By the paper's protocol, does a hybrid beat the network that it is built on?")
    verdicts = []
    for name, rows in predictions.groupby("property", sort=False):
        pairs = [(model, model.split()[0]) for model in rows["model"].unique() if "HQ" in model]
        report.text(f"On {name}:")
        verdicts.append(add_verdicts(report, rows, pairs).assign(property=name, part="tables"))
    return verdicts


def _add_flattery(report: Report, metrics: pd.DataFrame) -> None:
    report.heading("How much the paper's protocol flatters a score")
    networks = metrics.query("recipe == 'paper+inner-epoch'")[["property", "model"]]
    mae = metrics.merge(networks).pivot(index=["property", "model"], columns="recipe", values="mae")
    steps = {
        "epoch picked on the test fold (%)": ("paper", "paper+inner-epoch"),
        "row-wise folds (%)": ("paper+inner-epoch", "paper+inner-epoch+molecule-folds"),
        "row-wise folds, our training (%)": ("default+row-folds", "default"),
    }
    drops = {
        name: 100 * (1 - mae[flattered] / mae[sound]) for name, (flattered, sound) in steps.items()
    }
    report.table(mae.reset_index(), "MAE of the classical network under each protocol.")
    report.table(
        pd.DataFrame(drops).reset_index(),
        "How far each practice lowers the reported MAE. Picking the epoch on the test fold also "
        "frees the inner split's rows for training. Row-wise folds leak only where a molecule has "
        "several rows; elsewhere the figure is the noise between two sets of folds.",
        "flattery.csv",
    )


def _add_scan(report: Report, metrics: pd.DataFrame, target: str) -> None:
    report.heading("Accuracy against qubit count")
    parts = metrics["model"].str.extract(r"HQFr/(?P<qubits>\d+)Q(?P<control>-control)?$")
    scan = metrics.join(parts).query("recipe == 'default'").dropna(subset="qubits")
    heads = ("noise: " + scan["noise"]).where(scan["control"].isna(), "classical control")
    scan = scan.assign(qubits=scan["qubits"].astype(int), head=heads).sort_values(
        "qubits", kind="stable"
    )
    caption = "A head on the frozen encoder; bars are the standard deviation between folds."
    report.figure(amine_figures.qubit_scan(scan, target), caption, "qubit-scan.png")
    report.table(
        scan.pivot(index="qubits", columns="head", values="mae").reset_index(),
        "MAE.",
        "qubit-scan.csv",
    )


def _add_paper_tables(report: Report, metrics: pd.DataFrame) -> None:
    report.heading("The paper's tables, by its protocol")
    report.text(
        "Folds by scaffold and quintile, the epoch picked on the test fold, no temperature."
    )
    for name, rows in metrics.query(_IDEAL_BY_PAPER).groupby("property", sort=False):
        number = f"S{3 + list(PRESETS).index(name)}"
        rows = rows.sort_values(
            "model", key=lambda models: models.str.contains("HQ"), kind="stable"
        )
        report.table(
            rows[["model", "features", *_BESIDE_PAPER]],
            f"Table {number}: {name}.",
            f"table-{number}.csv",
        )


def _add_noise(report: Report, metrics: pd.DataFrame) -> None:
    report.heading("Noise, by the paper's protocol")
    noisy = metrics[(metrics["recipe"] == "paper") & metrics["model"].str.endswith("/4Q")]
    shown = ["property", "model", "noise", *_BESIDE_PAPER]
    devices = noisy.query("property == 'pka' and model == 'mlp HQFi/4Q'")
    if len(devices):
        report.table(devices[shown], "Table 3: pKa under each device's noise.", "table-3.csv")
    on_fez = noisy[noisy["noise"].str.match("none|ibm_fez")].sort_values(
        ["property", "model"], kind="stable"
    )
    report.table(on_fez[shown], "Table S9: each hybrid with and without noise.", "table-S9.csv")


def _add_relative(report: Report, metrics: pd.DataFrame, predictions: pd.DataFrame) -> None:
    is_hybrid = metrics["model"].str.contains("HQ")
    classical, hybrids = metrics[~is_hybrid].groupby("property"), metrics[is_hybrid].reset_index()
    gains = hybrids[["property"]].join(
        hybrids["model"].str.extract(r"(?P<encoder>\S+) (?P<variant>\S+)")
    )
    for score, best, sign in (("r2", "max", 1), ("mae", "min", -1)):
        for column in (score, f"paper_{score}"):
            reference = hybrids["property"].map(classical[column].agg(best))
            gains[f"{column}_gain"] = 100 * sign * (hybrids[column] - reference) / reference.abs()
    report.table(gains, "Table 2: gain over the best classical network, in percent.", "table-2.csv")
    report.figure(amine_figures.relative_bars(gains), "Figure 2. The same gains.", "figure2.png")

    scores = fold_scores(
        predictions[~predictions["model"].str.contains("+", regex=False)], ["property", "model"]
    )
    family = (
        scores["model"]
        .str.extract(r"(HQ\S+)")[0]
        .fillna(scores["model"].map({"mlp": "MLP"}))
        .fillna("GNN")
    )
    means = scores.groupby(["property", "fold", family.rename("variant")])[["r2", "mae"]].mean()
    ranks = (means * [-1, 1]).groupby(["property", "fold"]).rank().reset_index()
    report.figure(
        amine_figures.rank_boxes(ranks), "Figure 3. Ranks over properties and folds.", "figure3.png"
    )
