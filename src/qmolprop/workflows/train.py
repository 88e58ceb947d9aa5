"""`qmolprop train`."""

import shutil
from pathlib import Path

import numpy as np
from sklearn.base import clone

from qmolprop.datasets.splits import molecule_groups
from qmolprop.errors import InputError
from qmolprop.features.featurizer import Featurizer
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models.base import learns_together
from qmolprop.models.catalog import Recipe, check_recipes
from qmolprop.models.meta.conformal import Conformal
from qmolprop.models.predictor import Predictor
from qmolprop.storage.cache import CHECKPOINTS
from qmolprop.storage.folders import check_vacant, save
from qmolprop.storage.tree import encode
from qmolprop.uncertainty.domain import Domain
from qmolprop.workflows.seen_labels import check_unseen
from qmolprop.workflows.tasks import Task


def train(
    task: Task, recipe: Recipe, folder: str | Path | None = None, *, overwrite: bool = False
) -> Predictor:
    """Fit a model with intervals for each target, and save the whole in any `folder`.

    Networks leave checkpoints there while they train, so the same call resumes an interrupted one.
    """
    if not task.has_molecules:
        raise InputError("train needs molecules. On descriptors alone, use a model's own `fit`.")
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
    for target, y in zip(task.targets, values.T, strict=True):
        rows = np.flatnonzero(~np.isnan(y))
        domains[target] = Domain.of(
            graphs[rows], {n: x.to_numpy()[rows] for n, x in measures.items()}
        )
        if joint is None:
            conformal = Conformal(clone(estimator), recipe.settings.get("random_state", 0))
            models[target] = conformal.fit(X[rows], y[rows], groups[rows], checkpoints)
    predictor = Predictor(
        featurizer,
        models,
        domains,
        task.of_bonds,
        task.fixed_conditions,
        joint,
        task.standardisation,
    )
    if checkpoints is not None:
        save(predictor, checkpoints.parent, overwrite=overwrite)
        shutil.rmtree(checkpoints, ignore_errors=True)
    return predictor
