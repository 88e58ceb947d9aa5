"""`qmolprop compare`."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qmolprop.errors import InputError
from qmolprop.evaluation import kernel_checks
from qmolprop.evaluation.comparison import Comparison
from qmolprop.evaluation.metrics import summarise
from qmolprop.features.featurizer import NO_FEATURES
from qmolprop.files import check_outputs
from qmolprop.models.catalog import Recipe, check_recipes
from qmolprop.models.controls import line_up
from qmolprop.models.quantum.qsvr import QSVR
from qmolprop.models.shared_settings import with_settings
from qmolprop.reports import model_cards
from qmolprop.reports.comparison import add_conclusions, add_results
from qmolprop.reports.report import PAGE, SETTINGS, Report
from qmolprop.storage.cache import CHECKPOINTS
from qmolprop.tables.writing import join_results
from qmolprop.workflows.protocol import Protocol
from qmolprop.workflows.seen_labels import check_unseen
from qmolprop.workflows.tasks import Task

TRAIN_SIZE = "train_size"
_TABLES = ("metrics", "predictions", "verdicts", "sweeps")
_PICTURES_AND_TABLES = (
    r"figures/(\d+-)?(errors|verdicts|parity|sweep-.*)\.svg"
    r"|tables/(\d+-)?(metrics|circuits|verdicts-(control|other))\.tex"
)
_SWEEP_COLUMNS = ["target", "setting", "value", "model", "mae", "mae_sd"]


def compare(
    task: Task,
    recipes: Sequence[Recipe],
    folder: str | Path | None = None,
    *,
    split: str = "molecule",
    n_folds: int = 5,
    repeats: int = 1,
    controls: bool = True,
    margin: float | None = None,
    sweeps: Mapping[str, Sequence] | None = None,
    seed: int = 0,
) -> Comparison:
    """Cross-validate the recipes and their controls on the same folds; report into any `folder`."""
    if not task.has_molecules:  # before the line-up, as controls take their model's features
        recipes = [replace(recipe, features=recipe.features or NO_FEATURES) for recipe in recipes]
    everyone = line_up(recipes, controls, task.of_bonds)
    variants = {
        (name, label): _variant(recipes, name, value)
        for name, values in (sweeps or {}).items()
        for label, value in _labelled(name, values).items()
    }
    for own, _ in [(recipes, None), *variants.values()]:
        check_recipes(own)
    warning = check_unseen(task, recipes)
    if margin is not None and not margin > 0:
        raise InputError("The margin must be above 0, in the target's unit.")
    checkpoints = None
    if folder is not None:
        files = [*(f"{name}.csv" for name in _TABLES), PAGE, SETTINGS]
        check_outputs([Path(folder, name) for name in files], [task.path])
        checkpoints = Path(folder, CHECKPOINTS)
    protocol = Protocol(task, split, n_folds, repeats, seed, checkpoints)

    swept = [
        summarise(lines).assign(target=target, setting=name, value=value)[_SWEEP_COLUMNS]
        for (name, value), (own, size) in variants.items()
        for found in [protocol.run(line_up(own, controls, task.of_bonds).recipes, size)]
        for target, lines in found.groupby("target", sort=False)
    ]
    lines = protocol.run(everyone.recipes)
    comparison = Comparison(
        everyone,
        _predictions(task, lines),
        _fits(task, lines),
        pd.concat(swept, ignore_index=True) if swept else pd.DataFrame(columns=_SWEEP_COLUMNS),
        protocol.n_folds,
        margin,
    )
    if checkpoints is not None:
        comparison.report = _write_report(comparison, protocol, checkpoints.parent, warning)
        shutil.rmtree(checkpoints, ignore_errors=True)
    return comparison


def _labelled(name: str, values: Any) -> dict[str, Any]:
    """Return a sweep's values by their text. Circuits may print alike, and then get numbers."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"The sweep of {name} needs a list of values.")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    texts = list(map(str, values))
    if len(set(texts)) < len(texts):
        texts = [f"{number}: {text}" for number, text in enumerate(texts, 1)]
    return dict(zip(texts, values, strict=True))


def _variant(recipes: Sequence[Recipe], name: str, value: Any) -> tuple[Sequence[Recipe], Any]:
    """Return the recipes and the training size at one point of a sweep."""
    return (recipes, value) if name == TRAIN_SIZE else (with_settings(recipes, {name: value}), None)


def _predictions(task: Task, lines: pd.DataFrame) -> pd.DataFrame:
    identity = task.table.filter(["smiles", "bond_index", "bond_type", *task.descriptors])
    results = lines.drop(columns=["fit_seconds", "details"])
    if "smiles" in identity:
        results = results.drop(columns="row")
    else:  # a plain matrix's rows are known by their numbers
        identity = identity[[]]
    joined = join_results(identity.iloc[lines["row"]], results, results_first=True)
    return joined.reset_index(drop=True)


def _fits(task: Task, lines: pd.DataFrame) -> pd.DataFrame:
    keys = ["target", "model", "repeat", "fold"]
    first = lines.drop_duplicates(keys).reset_index(drop=True)
    details = pd.DataFrame(first["details"].tolist())
    errors = [
        maes[task.targets.index(target) if len(maes) > 1 else 0]
        for target, maes in zip(first["target"], details["train_maes"], strict=True)
    ]
    return first[[*keys, "fit_seconds"]].assign(
        train_mae=errors, chosen=details["chosen"], circuit=details["circuit"]
    )


def _write_report(
    comparison: Comparison, protocol: Protocol, folder: Path, warning: str | None
) -> Path:
    task, recipes = protocol.task, comparison.line_up.recipes
    entries = {label: protocol.entry(label, recipe) for label, recipe in recipes.items()}
    report = Report(f"Comparison on {task.name}")
    add_conclusions(report, comparison)
    report.text(protocol.describe())
    if warning:
        report.text(warning, is_conclusion=True)
    elif task.of_bonds and any(recipe.starts_from_encoder for recipe in recipes.values()):
        report.text(
            "A model here starts from the shipped bond model. If these values come from the public "
            "bond table or the other sets on its model card, it has seen them, and is flattered."
        )
    for target in task.targets:
        add_results(report, comparison, target)
        y, fold_of_row = task.table[target].to_numpy(), protocol.fold_of_row()
        train = np.flatnonzero(~np.isnan(y) & (fold_of_row != min(fold_of_row[~np.isnan(y)])))
        for label in comparison.line_up.entered:
            if isinstance(kernel := entries[label].estimator, QSVR):
                data = entries[label].X[train], y[train], protocol.groups[train]
                sweep = kernel_checks.bandwidth_sweep(kernel, *data)
                report.table(sweep, f"The kernel of {label}. {kernel_checks.METHOD}")
    model_cards.add_models(report, comparison)
    report.heading("Data")
    report.table(task.curation)
    if task.readings:
        report.table(pd.DataFrame({"molecule": task.readings}), "Names and changed forms.")
    for name in _TABLES:
        report.attach(getattr(comparison, name), f"{name}.csv")
    settings = {
        "data": task.name,
        "targets": task.targets,
        "descriptors": task.descriptors,
        "split": protocol.split,
        "folds": protocol.n_folds,
        "repeats": protocol.repeats,
        "seed": protocol.seed,
        "models": {
            label: {"features": entry.features, **entry.estimator.get_params()}
            for label, entry in entries.items()
        },
    }
    return report.write(folder, settings, replaces=_PICTURES_AND_TABLES)
