"""`qmolprop.compare`, `train` and `featurize`: from plain arguments to tasks and recipes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from qmolprop.errors import InputError
from qmolprop.evaluation.comparison import Comparison
from qmolprop.features.featurizer import Featurizer
from qmolprop.models.catalog import Recipe
from qmolprop.models.predictor import Predictor
from qmolprop.models.quantum.variational import VQR
from qmolprop.models.shared_settings import with_settings
from qmolprop.quantum import Circuit
from qmolprop.tables import columns
from qmolprop.tables.sources import TableInMemory
from qmolprop.workflows import compare as comparing
from qmolprop.workflows import train as training
from qmolprop.workflows.tasks import NO_MOLECULES, Task, matrix_task, table_task

type Table = str | Path | pd.DataFrame
_TABLE_TYPES = str, Path, pd.DataFrame
type AnyModel = str | BaseEstimator | Circuit


def compare(
    table: Table | ArrayLike,
    targets: str | Sequence[str] | ArrayLike,
    models: Mapping[str, AnyModel] | Sequence[AnyModel] | AnyModel,
    *,
    settings: Mapping[str, Any] | None = None,
    features: str | None = None,
    descriptors: Sequence[str] | None = None,
    smiles_column: str | None = None,
    folds: int | str = 5,
    split: str = "molecule",
    repeats: int = 1,
    search: str | None = None,
    controls: bool = True,
    margin: float | None = None,
    sweeps: Mapping[str, Sequence] | None = None,
    seed: int = 0,
    output: str | Path | None = None,
) -> Comparison:
    """Compare models on the same folds, with controls and paired verdicts.

    Parameters
    ----------
    table, targets : A table or file of molecules and its columns to predict; or a plain matrix
        and its target values.
    models : By label, or in a list: names from `qmolprop models`, scikit-learn estimators, or
        circuits, each of which becomes a `VQR`.
    settings : By `LABEL.NAME`, or by `NAME` for all models that have it in one meaning.
    features, descriptors : Feature sets joined by `+`, or `none`; and numeric columns to add.
    smiles_column : Found by its name, by default. `none` for a table of descriptors alone.
    folds, split, repeats : A number or a column; what a fold keeps together; how often to deal.
    search : `small` or `paper`: a nested grid search, for the controls too.
    margin : Within this difference in MAE, models are equivalent. By default 5%.
    sweeps : Values to try for settings, or for `train_size`, on the same held-out rows.
    output : A folder for the report and its tables.
    """
    folds_column = folds if isinstance(folds, str) else None
    if folds_column and split != "molecule":
        raise InputError("split has no effect beside a column of folds. Leave it out.")
    if _are_names(targets):
        if descriptors and smiles_column is None and _lacks_molecules(table):
            smiles_column = NO_MOLECULES
        options = {"smiles_column": smiles_column, "folds_column": folds_column}
        task = _task(table, targets, descriptors, **options)
    elif features or descriptors or smiles_column or folds_column:
        raise InputError("A plain matrix is its own features, and has no named columns.")
    else:
        task = matrix_task(table, targets)  # type: ignore[arg-type]
    if isinstance(models, Mapping):
        labelled: list[tuple[Any, Any]] = [(str(label), model) for label, model in models.items()]
    else:
        labelled = [(None, m) for m in (models if isinstance(models, list | tuple) else [models])]
    recipes = [
        Recipe(_as_model(model), features=features, search=search, label=label)
        for label, model in labelled
    ]
    return comparing.compare(
        task,
        with_settings(recipes, settings or {}),
        output,
        split=split,
        n_folds=0 if isinstance(folds, str) else folds,
        repeats=repeats,
        controls=controls,
        margin=margin,
        sweeps=sweeps,
        seed=seed,
    )


def train(
    table: Table,
    targets: str | Sequence[str],
    model: AnyModel = "auto",
    *,
    settings: Mapping[str, Any] | None = None,
    features: str | None = None,
    descriptors: Sequence[str] | None = None,
    smiles_column: str | None = None,
    search: str | None = None,
    seed: int = 0,
    output: str | Path | None = None,
    overwrite: bool = False,
) -> Predictor:
    """Return a model whose `predict` takes molecules, and gives intervals and domain flags.

    The arguments are those of `compare`, for a table of molecules.
    With `output` it is saved there, which needs our models.
    """
    task = _task(table, targets, descriptors, smiles_column=smiles_column)
    given = Recipe(_as_model(model), dict(settings or {}), features, search=search)
    return training.train(task, given.seeded(seed), output, overwrite=overwrite)


def featurize(
    molecules: Table | Sequence[str],
    features: str | None = None,
    *,
    descriptors: Sequence[str] = (),
    smiles_column: str | None = None,
) -> np.ndarray:
    """Return the matrix that `compare` gives a model: one row for each of the input's, in order.

    `features` is by default `physchem`, or `rich` for a table with a `bond_index` column.
    """
    # Path.is_file would raise an error for a SMILES that is longer than a file's name may be.
    is_one = isinstance(molecules, str) and not os.path.isfile(molecules)  # noqa: PTH113
    if is_one or not isinstance(molecules, _TABLE_TYPES):
        molecules = TableInMemory(molecules).table
    task = _task(molecules, None, descriptors, smiles_column=smiles_column)
    if {"graph", "conformer"} & set((features or "").lower().split("+")):
        raise InputError("Graphs are no matrix. Give a graph network to train or compare.")
    names = Recipe("linear", features=features).feature_names(task.of_bonds)
    return np.asarray(Featurizer(names, task.descriptors).transform_all(task.table))


def _task(table: Any, targets: Any, descriptors: Any, **options: Any) -> Task:
    """Return the task of a table of molecules. Columns may be named by a string or any list."""
    if not isinstance(table, _TABLE_TYPES) or not (targets is None or _are_names(targets)):
        raise InputError(
            "Give a table of molecules and the names of its columns. For a plain matrix, give "
            "`compare` the target's values, or use a model's own `fit`."
        )
    if isinstance(table, pd.DataFrame) and table.empty:
        raise InputError("There are no molecules.")
    targets, descriptors = (
        given if given is None else [given] if isinstance(given, str) else list(given)
        for given in (targets, descriptors)
    )
    return table_task(table, targets, descriptors, **options)


def _lacks_molecules(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and not any(
        columns.smiles_rank(heading) or columns.name_rank(heading) for heading in table.columns
    )


def _are_names(targets: Any) -> bool:
    return all(isinstance(name, str) for name in np.ravel(targets).tolist()[:1])


def _as_model(model: AnyModel) -> str | BaseEstimator:
    if isinstance(model, Circuit):
        return VQR(circuit=model)
    return model.lower() if isinstance(model, str) else model
