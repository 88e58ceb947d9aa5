"""`qmolprop compare`."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.datasets.splits import assign_folds, molecule_groups
from qmolprop.errors import InputError
from qmolprop.evaluation import kernel_checks
from qmolprop.evaluation.crossval import Entry, cross_validate, make_folds
from qmolprop.evaluation.metrics import mae_by, summarise
from qmolprop.features.featurizer import Featurizer
from qmolprop.files import check_outputs
from qmolprop.models.base import learns_together
from qmolprop.models.catalog import Recipe, check_recipes
from qmolprop.models.quantum.qsvr import QSVR
from qmolprop.reports import figures
from qmolprop.reports.report import PAGE, SETTINGS, Report
from qmolprop.reports.verdicts import add_verdicts, control_pairs, fold_maes
from qmolprop.storage.cache import CHECKPOINTS
from qmolprop.tables.writing import join_results
from qmolprop.workflows.tasks import Task

STRONG_BASELINE = "gbm"
_FILES = ("metrics.csv", "predictions.csv", "verdicts.csv", PAGE, SETTINGS)


class Outcome(NamedTuple):
    """The table of `metrics.csv`, and where the report is."""

    metrics: pd.DataFrame
    report: Path


def compare(
    task: Task,
    recipes: Sequence[Recipe],
    folder: str | Path,
    *,
    split: str = "molecule",
    n_folds: int = 5,
    controls: bool = True,
    seed: int = 0,
) -> Outcome:
    """Cross-validate the recipes on the same folds, and write the report into `folder`.

    `controls` adds the median, boosted trees, and each quantum or hybrid model's twins.
    """
    if not recipes:
        raise InputError("Name at least one model.")
    check_recipes(list(recipes))
    task.check_unseen(recipes)
    folder = Path(folder)
    check_outputs([folder / name for name in _FILES], [task.path])
    labelled, pairs = _with_controls(recipes, controls, task.of_bonds)
    features = cache(lambda names: Featurizer(names, task.descriptors).transform_all(task.table))
    fold_of_row, groups = _folds(task, split, n_folds, seed), molecule_groups(task.table)
    report = Report(f"Comparison on {task.name}")
    report.text(_protocol(task, split, fold_of_row, groups))
    if task.of_bonds and any(recipe.estimator().starts_from_encoder for recipe in recipes):
        report.text(
            "A model here starts from the shipped bond model. If these values come from the public "
            "bond table or the other sets on its model card, it has seen them, and is flattered."
        )

    everything = [
        Entry(label, "paper" if r.is_papers else "default", names, r.estimator(), features(names))
        for label, r in labelled.items()
        for names in [r.feature_names(task.of_bonds)]
    ]
    per_target = _predictions(task, everything, fold_of_row, groups, folder / CHECKPOINTS)

    metrics, predictions, verdicts = [], [], []
    for target, found in zip(task.targets, per_target, strict=True):
        identity = task.table.filter(["smiles", "bond_index", "bond_type", *task.descriptors])
        found = join_results(
            identity.iloc[found["row"]], found.assign(target=target), results_first=True
        ).reset_index(drop=True)
        metrics.append(summarise(found).assign(target=target))
        predictions.append(found.drop(columns=["row", "fit_seconds"]))

        report.heading(target)
        verdicts.append(_add_results(report, found, target, pairs).assign(target=target))
        for entry in everything:
            if isinstance(entry.estimator, QSVR) and entry.estimator.entanglement != "none":
                y = task.table[target].to_numpy()
                train = np.flatnonzero(~np.isnan(y) & (fold_of_row != found["fold"].iloc[0]))
                sweep = kernel_checks.bandwidth_sweep(
                    entry.estimator, entry.X[train], y[train], groups[train]
                )
                report.table(sweep, f"The kernel of {entry.model}. {kernel_checks.METHOD}")

    report.heading("Data")
    report.table(task.curation)
    if task.readings:
        report.table(pd.DataFrame({"molecule": task.readings}), "Names and changed forms.")
    for name, tables in (
        ("metrics", metrics),
        ("predictions", predictions),
        ("verdicts", verdicts),
    ):
        report.attach(pd.concat(tables), f"{name}.csv")
    settings = {
        "data": task.name,
        "targets": task.targets,
        "descriptors": task.descriptors,
        "split": "given" if "given_fold" in task.table else split,
        "folds": len(np.unique(fold_of_row)),
        "seed": seed,
        "models": {
            e.model: {"features": e.features, **e.estimator.get_params()} for e in everything
        },
    }
    page = report.write(folder, settings)
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    return Outcome(pd.concat(metrics, ignore_index=True), page)


def _predictions(
    task: Task, entries: list[Entry], fold_of_row: NDArray, groups: NDArray, checkpoints: Path
) -> list[pd.DataFrame]:
    """Cross-validate; return each target's lines, whose `row` is that of the task's table."""
    values = task.table[list(task.targets)].to_numpy(float)
    known = [np.flatnonzero(~np.isnan(column)) for column in values.T]
    folds = [make_folds(fold_of_row[rows]) for rows in known]
    for target, rows, own in zip(task.targets, known, folds, strict=True):
        if len(own) < 2 or min(len(np.unique(groups[rows][fold.train])) for fold in own) < 3:
            raise InputError(f"{target} needs two folds or more, and three molecules to train on.")
    parts: list[list[pd.DataFrame]] = [[] for _ in known]
    if together := [entry for entry in entries if learns_together(entry.estimator)]:
        found = cross_validate(together, values, make_folds(fold_of_row), groups, checkpoints)
        parts = [[lines.drop(columns="output")] for _, lines in found.groupby("output")]
    apart = [entry for entry in entries if not learns_together(entry.estimator)]
    for lines, y, rows, own in zip(parts, values.T, known, folds, strict=True) if apart else ():
        chosen = [entry._replace(X=entry.X[rows]) for entry in apart]
        found = cross_validate(chosen, y[rows], own, groups[rows], checkpoints)
        lines.append(found.assign(row=rows[found["row"]]))
    return [pd.concat(lines, ignore_index=True) for lines in parts]


def _with_controls(
    recipes: Sequence[Recipe], controls: bool, of_bonds: bool
) -> tuple[dict[str, Recipe], list[tuple[str, str]]]:
    """Return the recipes and their controls by label, and the pairs of labels to compare."""

    def baseline(name: str, recipe: Recipe) -> Recipe:
        seed = {"random_state": recipe.settings.get("random_state", 0)}
        features = recipe.feature_names(of_bonds)
        return replace(recipe, model=name, settings=seed, features=features, preset=None)

    def label(recipe: Recipe) -> str:
        choices = {r.feature_names(of_bonds) for r in everything if r.model == recipe.model}
        return recipe.model + (f" [{recipe.feature_names(of_bonds)}]" if len(choices) > 1 else "")

    # Each model faces the strong baseline on its own features.
    added = [*(baseline(STRONG_BASELINE, r) for r in recipes), baseline("median", recipes[0])]
    everything = [*recipes, *(added if controls else ())]
    labelled: dict[str, Recipe] = {}
    pairs = []
    for recipe in everything:
        labelled.setdefault(label(recipe), recipe)
        if controls:
            labelled |= {
                f"{label(recipe)}-{name}": twin for name, twin in recipe.controls().items()
            }
    for recipe in recipes:
        strong = label(baseline(STRONG_BASELINE, recipe))
        pairs += [
            pair for pair in control_pairs(list(labelled), strong) if pair[0] == label(recipe)
        ]
    return labelled, list(dict.fromkeys(pairs))


def _folds(task: Task, split: str, n_folds: int, seed: int) -> NDArray:
    if "given_fold" in task.table:
        return np.array(task.table["given_fold"].tolist())
    return assign_folds(task.table, split, n_folds, seed=seed, target=task.targets[0])


def _protocol(task: Task, split: str, fold_of_row: NDArray, groups: NDArray) -> str:
    how = "as given" if "given_fold" in task.table else f"by the {split} split"
    straddling = (pd.Series(fold_of_row).groupby(groups).nunique() > 1).sum()
    leak = f"{straddling:,} molecules lie in several folds, which flatters the scores."
    return (
        f"{len(groups):,} rows of {groups.max() + 1:,} molecules, in {len(np.unique(fold_of_row))} "
        f"folds {how}. {leak if straddling else 'No molecule lies in two folds.'} Scaling, "
        "early stopping, any search, and a quantum model's reduction of the features to its qubits "
        "happen inside the training fold."
    )


def _add_results(
    report: Report, predictions: pd.DataFrame, target: str, pairs: list[tuple[str, str]]
) -> pd.DataFrame:
    scores = summarise(predictions).sort_values("mae")
    shown = ["model", "features", "mae", "mae_sd", "rmse", "r2", "r2_sd", "fit_seconds"]
    report.table(scores[shown], "Means over the folds; sd is the standard deviation between them.")
    report.figure(figures.fold_errors(fold_maes(predictions), target), "Errors on held-out folds.")
    verdicts = add_verdicts(report, predictions, pairs)
    report.figure(figures.parity(predictions, target), "Held-out predictions.")
    if "bond_type" in predictions:
        report.table(mae_by(predictions, predictions["bond_type"]), "MAE by bond class.")
    return verdicts
