"""`qmolprop reproduce bde --extensions`: what each idea of the bond paper's section 4 adds."""

import shutil
import time
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from qmolprop.datasets.bonds import load_bonds
from qmolprop.datasets.measured_bonds import load_measured_bonds
from qmolprop.datasets.splits import assign_folds, molecule_groups
from qmolprop.errors import check_choice, require_extra
from qmolprop.evaluation.crossval import Entry, cross_validate, make_folds
from qmolprop.evaluation.metrics import summarise
from qmolprop.features.featurizer import Featurizer, failed_rows
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models.catalog import Recipe
from qmolprop.models.meta.delta import CALIBRATIONS, Delta
from qmolprop.pretrained.bonds.model import shipped_bond_model
from qmolprop.reports.report import Report
from qmolprop.reports.verdicts import add_verdicts
from qmolprop.storage.cache import CHECKPOINTS
from qmolprop.studies import replay
from qmolprop.studies.outcome import Outcome


@dataclass(frozen=True)
class Budget:
    """The comparison's `molecules`, and the replay's `pool` of them, label counts and `seeds`."""

    molecules: int
    folds: int
    epochs: int
    pool: int
    labels: tuple[int, ...]
    seeds: int


_LABELS = (250, 350, 500, 700, 1000, 1400, 2000, 2800, 4000)
BUDGETS = {
    "quick": Budget(60, 3, 20, pool=1000, labels=_LABELS[:5], seeds=1),
    "standard": Budget(300, 5, 40, pool=8000, labels=_LABELS, seeds=3),
    "paper": Budget(3000, 10, 80, pool=30_000, labels=(*_LABELS, 5600, 8000), seeds=10),
}
_IN_3D = ("geometry", "xtb", "active-space")


class _Idea(NamedTuple):
    """A model with its features and settings, and the label of the entry that it `adds_to`."""

    model: str
    features: str
    settings: dict
    adds_to: str | None


_IDEAS = {
    "gbm": _Idea("gbm", "rich", {}, None),
    **{f"gbm + {name}": _Idea("gbm", f"rich+{name}", {}, "gbm") for name in _IN_3D},
    "linear + xtb": _Idea("linear", "rich+xtb", {}, "gbm + xtb"),
    "stack + xtb": _Idea("stack", "rich+xtb", {}, "gbm + xtb"),
    "svr": _Idea("svr", "rich", {}, None),
    "mkl": _Idea("mkl", "rich", {}, "svr"),
    "mkl-unentangled": _Idea("mkl", "rich", {"entanglement": "none"}, "mkl"),
    "dmpnn": _Idea("dmpnn", "graph", {"width": 128, "batch_size": 16}, None),
    "painn, no jitter": _Idea("painn", "graph+conformer", {"jitter": 0.0}, "dmpnn"),
    "painn": _Idea("painn", "graph+conformer", {}, "painn, no jitter"),
}


def reproduce_extensions(folder: Path, budget: str | Budget = "quick", *, seed: int = 0) -> Outcome:
    """Run the study and write its report into `folder`."""
    if isinstance(budget, str):
        check_choice("budget", budget, BUDGETS)
        budget = BUDGETS[budget]
    require_extra("abinitio", "tblite", "ase", "pyscf")
    bonds, report = load_bonds().table, Report("Towards chemical accuracy: the extensions")
    training = bonds[bonds["set"] == "train"]
    metrics = _add_inputs(report, _sample(training, budget.molecules, seed), budget, seed, folder)
    _add_measurements(report, seed)

    pool, test = _sample(training, budget.pool, seed), bonds[bonds["set"] == "test"]
    pairs = [(Featurizer("rich").transform(t), t["bde"].to_numpy()) for t in (pool, test)]
    curves = replay.replay(*pairs, list(budget.labels), range(seed, seed + budget.seeds))  # type: ignore[arg-type,call-arg]
    report.heading("Choosing the bonds to compute")
    report.text(f"{replay.__doc__} The pool has {len(pool):,} bonds; errors are on the test split.")
    report.figure(replay.learning_curves(curves), "Bands span the seeds.", "replay.png")
    report.table(
        replay.label_savings(curves),
        "A share is of the labels that random choice took to reach its last error. Blank: never.",
        "replay-savings.csv",
    )
    report.attach(curves, "replay.csv")
    page = report.write(folder, asdict(budget) | {"seed": seed})
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    return Outcome(metrics, page)


def _sample(bonds: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    molecules = bonds["smiles"].drop_duplicates()
    chosen = molecules.sample(min(count, len(molecules)), random_state=seed)
    return bonds[bonds["smiles"].isin(chosen)].reset_index(drop=True)


def _add_inputs(
    report: Report, table: pd.DataFrame, budget: Budget, seed: int, folder: Path
) -> pd.DataFrame:
    blocks, milliseconds = {}, {}
    for name in ("rich", *_IN_3D, "graph", "graph+conformer"):
        start = time.perf_counter()
        blocks[name] = Featurizer(name).transform(table)
        milliseconds[name] = 1000 * (time.perf_counter() - start) / table["smiles"].nunique()
    rows = np.flatnonzero(~np.any([failed_rows(block) for block in blocks.values()], axis=0))
    failures, table = len(table) - len(rows), table.iloc[rows].reset_index(drop=True)

    def parts(features: str) -> list[str]:
        return [features] if features in blocks else features.split("+")

    @cache
    def inputs(features: str) -> object:
        chosen = [blocks[name][rows] for name in parts(features)]
        return chosen[0] if len(chosen) == 1 else np.hstack(chosen)  # type: ignore[arg-type]

    shared = {"random_state": seed, "epochs": budget.epochs}
    entries = [
        Entry(label, "default", features, Recipe(model, shared | own).estimator(), inputs(features))
        for label, (model, features, own, _) in _IDEAS.items()
    ]
    folds = make_folds(assign_folds(table, "molecule", budget.folds, seed=seed, target="bde"))
    y, groups = table["bde"].to_numpy(), molecule_groups(table)
    found = cross_validate(entries, y, folds, groups, folder / CHECKPOINTS)
    metrics = summarise(found)
    metrics["featurising_ms"] = [sum(map(milliseconds.get, parts(f))) for f in metrics["features"]]  # type: ignore[arg-type]
    report.heading("Richer inputs and models")
    report.text(
        f"{len(table):,} bonds of {groups.max() + 1} molecules, in {budget.folds} folds by "
        f"molecule. {failures} more were left out of all entries, because a calculation failed."
    )
    shown = ["model", "features", "mae", "mae_sd", "rmse", "featurising_ms", "fit_seconds"]
    report.table(metrics[shown], "Errors in kcal/mol. Featurising is wall time for each molecule.")
    report.attach(metrics, "metrics.csv")
    report.attach(found.join(table[["smiles", "bond_index"]], on="row"), "predictions.csv")
    pairs = [(label, idea.adds_to) for label, idea in _IDEAS.items() if idea.adds_to]
    report.attach(add_verdicts(report, found, pairs), "verdicts.csv")
    return metrics


def _add_measurements(report: Report, seed: int) -> None:
    table = load_measured_bonds().table
    rows, y, rich = graph_rows(table), table["bde"].to_numpy(), Featurizer("rich").transform(table)
    entries, plain = [], {}
    for level in ("dft", "g4"):  # the experiment level has seen these values
        low = shipped_bond_model(level).estimate(rows)["bde"].values
        plain[level], X = np.abs(low - y).mean(), np.column_stack([rich, low])  # type: ignore[list-item]
        recipes = [(kind, "median") for kind in CALIBRATIONS] + [
            ("none", m) for m in ("svr", "vqr")
        ]
        for kind, model in recipes:
            label = {"none": "constant shift"}.get(kind, kind) if model == "median" else model
            corrector = Recipe(model, {"random_state": seed}).estimator()
            entries.append(Entry(label, "default", level, Delta(corrector, "column", kind), X))
    folds = make_folds(assign_folds(table, "molecule", 5, seed=seed, target="bde"))
    scores = summarise(cross_validate(entries, y, folds, molecule_groups(table)))
    errors = scores.pivot(index="model", columns="features", values="mae")
    errors = pd.concat([pd.DataFrame(plain, ["none"]), errors.loc[scores["model"].unique()]])
    report.heading("Against measurements")
    report.table(
        errors.reset_index(names="correction"),
        f"MAE in kcal/mol of each computed level on {len(table)} bonds from iBonD. Corrections are "
        "fitted in five folds by molecule; svr and vqr are delta learners on the rich features.",
        "measurements.csv",
    )
