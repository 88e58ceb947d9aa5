"""`qmolprop train`."""

import shutil
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from qmolprop.datasets.splits import molecule_groups
from qmolprop.errors import InputError
from qmolprop.features.featurizer import Featurizer
from qmolprop.features.graph_rows import GraphRows, graph_rows
from qmolprop.models.base import learns_together
from qmolprop.models.catalog import Recipe, check_recipes
from qmolprop.models.meta.conformal import Conformal
from qmolprop.models.predictor import Predictor
from qmolprop.storage.cache import CHECKPOINTS
from qmolprop.storage.folders import check_vacant, save
from qmolprop.storage.tree import encode
from qmolprop.uncertainty.domain import Domain
from qmolprop.workflows.seen_labels import check_unseen
from qmolprop.workflows.shipped_start import (
    seen_by_trunk,
    seen_note,
    shipped_errors,
    with_baselines,
)
from qmolprop.workflows.tasks import Task


def train(
    task: Task, recipe: Recipe, folder: str | Path | None = None, *, overwrite: bool = False
) -> Predictor:
    """Fit a model with intervals for each target, and save the whole in any `folder`.

    Networks leave checkpoints there while they train, so the same call resumes an interrupted one.
    """
    if not task.has_molecules:
        raise InputError("train needs molecules. On descriptors alone, use a model's own `fit`.")
    (recipe,) = with_baselines(task, [recipe])
    checkpoints = None if folder is None else Path(folder, CHECKPOINTS)
    if folder is not None:
        check_vacant(Path(folder), overwrite)
        encode(recipe.estimator(), {})  # refuses, before any work, what cannot be stored
    check_recipes([recipe])
    check_unseen(task, [recipe])
    featurizer = Featurizer(recipe.feature_names(task.of_bonds), task.descriptors)
    graphs = graph_rows(task.table)
    X, groups = featurizer.transform_all(task.table, graphs), molecule_groups(task.table)
    measures = task.table[[*task.descriptors, *task.fixed_conditions]]
    estimator = recipe.estimator()
    values = task.table[list(task.targets)].to_numpy(float)
    joint = estimator.fit(X, values, groups, checkpoints) if learns_together(estimator) else None
    models, domains = {}, {}
    errors = np.full(values.shape, np.nan) if joint is None else joint.held_out_errors()
    for column, (target, y) in enumerate(zip(task.targets, values.T, strict=True)):
        rows = np.flatnonzero(~np.isnan(y))
        domains[target] = Domain.of(
            graphs[rows], {n: x.to_numpy()[rows] for n, x in measures.items()}
        )
        if joint is None:
            conformal = Conformal(clone(estimator), recipe.settings.get("random_state", 0))
            models[target] = conformal.fit(X[rows], y[rows], groups[rows], checkpoints)
            errors[rows, column] = conformal.held_out_errors()
    predictor = Predictor(
        featurizer,
        models,
        domains,
        task.of_bonds,
        task.fixed_conditions,
        joint,
        task.standardisation,
        _more_scores(task, graphs, errors, seen_by_trunk(task, [recipe])),
    )
    if checkpoints is not None:
        save(predictor, checkpoints.parent, overwrite=overwrite)
        shutil.rmtree(checkpoints, ignore_errors=True)
    return predictor


def _more_scores(
    task: Task, graphs: GraphRows, errors: NDArray, is_seen: NDArray[np.bool_]
) -> dict[str, dict[str, float]]:
    """Score the shipped model on the held-out rows too, and both on molecules new to it."""
    if is_seen.any():
        warnings.warn(seen_note(task, is_seen), stacklevel=3)
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for target, own in zip(task.targets, errors.T, strict=True):
        if is_seen.any():
            scores["unseen_mae"][target] = pd.Series(own[~is_seen]).mean()
        if (shipped := shipped_errors(task, target, graphs)) is not None:
            scores["shipped_mae"][target] = pd.Series(shipped[~np.isnan(own)]).mean()
            if is_seen.any():
                unseen = shipped[~np.isnan(own) & ~is_seen]
                scores["shipped_unseen_mae"][target] = pd.Series(unseen).mean()
    return dict(scores)
