"""Fit every entry on the same folds, and collect its predictions."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from qmolprop import __version__, progress
from qmolprop.errors import InputError
from qmolprop.models.base import fit_clone
from qmolprop.models.circuits import first_circuit
from qmolprop.parallel import one_blas_thread, run_jobs, run_short_jobs
from qmolprop.pretrained.encoder import shipped_encoder
from qmolprop.quantum.expectations import Execution
from qmolprop.storage.cache import cached, content_key

KEYS = ["model", "recipe", "features"]
_SCORED_TRAINING_ROWS = 1000
_MAX_SMALL_TABLE = 500  # rows


class Entry(NamedTuple):
    """An estimator, its input, and the labels that its results carry."""

    model: str
    recipe: str
    features: str
    estimator: BaseEstimator
    X: Any

    @property
    def labels(self) -> tuple[str, str, str]:
        """The values of `KEYS`."""
        return self.model, self.recipe, self.features

    @property
    def fit_inputs(self) -> tuple:
        """All that a fit depends on beside its targets and rows, to key a cached one with."""
        is_pretrained = getattr(self.estimator, "starts_from_encoder", False)
        encoder = is_pretrained and shipped_encoder().checksum
        return self.estimator, self.X, __version__, encoder, Execution.of().key


class Fold(NamedTuple):
    """The rows to fit on and the rows to score."""

    number: int
    train: NDArray[np.int64]
    test: NDArray[np.int64]


def make_folds(fold_of_row: NDArray) -> list[Fold]:
    """Hold out each fold in turn."""
    return [
        Fold(number, np.flatnonzero(fold_of_row != number), np.flatnonzero(fold_of_row == number))
        for number in np.unique(fold_of_row).tolist()
    ]


def cross_validate(
    entries: Sequence[Entry],
    y: NDArray,
    folds: Sequence[Fold],
    groups: NDArray,
    checkpoint_dir: Path | None = None,
    with_details: bool = False,
) -> pd.DataFrame:
    """Return one line for each entry and held-out row: `KEYS`, fold, row, actual, predicted.

    A `(rows, targets)` y gives a line for each known value, with its column as `output`. Finished
    fits are kept in `checkpoint_dir`, so a repeated call does only the rest. `with_details` adds
    each fit's `details`: its errors on training rows, what it chose, and its circuit.
    """
    # Several circuits may have the same control, which is then fitted once.
    keys = [_same_fits(entry) for entry in entries]
    distinct = dict(zip(keys, entries, strict=True))
    jobs = {
        (key, fold.number): partial(_run, entry, y, fold, groups, checkpoint_dir, with_details)
        for fold in folds
        for key, entry in distinct.items()
    }
    is_small = len(y) <= _MAX_SMALL_TABLE
    with one_blas_thread() if is_small else nullcontext():
        results = (run_short_jobs if is_small else run_jobs)([*jobs.values()])
        found = dict(zip(jobs, progress.track(results, "Cross-validating", len(jobs)), strict=True))
    return pd.concat(
        [
            found[key, fold.number].assign(**dict(zip(KEYS, entry.labels, strict=True)))
            for key, entry in zip(keys, entries, strict=True)
            for fold in folds
        ],
        ignore_index=True,
    )


def _same_fits(entry: Entry) -> object:
    """Return what entries share if their fits are sure to be equal."""
    is_ours = type(entry.estimator).__module__.startswith("qmolprop.")
    return (content_key(entry.estimator), id(entry.X)) if is_ours else entry.labels


def held_out(labels: Sequence[str], fold: Fold, y: NDArray, predicted: NDArray) -> pd.DataFrame:
    """Return one fit's lines of the predictions table."""
    values = {"fold": fold.number, "row": fold.test, "actual": y[fold.test], "predicted": predicted}
    return pd.DataFrame(dict(zip(KEYS, labels, strict=True)) | values)


def _run(
    entry: Entry,
    y: NDArray,
    fold: Fold,
    groups: NDArray,
    checkpoints: Path | None,
    with_details: bool,
) -> pd.DataFrame:
    def fit_and_predict() -> dict[str, Any]:
        start = time.perf_counter()
        extras = {"groups": groups[fold.train], "checkpoint_dir": checkpoints}
        model = fit_clone(entry.estimator, entry.X[fold.train], y[fold.train], **extras)
        seconds = np.array(time.perf_counter() - start)
        predicted = _predict(model, entry.X, y, fold.test)
        if not np.isfinite(predicted).all():
            raise InputError(f"{entry.model} predicts values that are not finite.")
        details = _details(model, entry.X, y, fold.train) if with_details else None
        return {"seconds": seconds, "predicted": predicted, "details": details}

    found = cached(checkpoints, (entry.fit_inputs, y, fold, groups, with_details), fit_and_predict)
    if y.ndim == 1:
        lines = held_out(entry.labels, fold, y, found["predicted"])
    else:
        lines = pd.concat(
            held_out(entry.labels, fold, actual, predicted).assign(output=number)
            for number, (actual, predicted) in enumerate(
                zip(y.T, found["predicted"].T, strict=True)
            )
        ).dropna(subset="actual")
    if with_details:
        lines["details"] = [found["details"]] * len(lines)
    return lines.assign(fit_seconds=found["seconds"].item())


def _predict(model: Any, X: Any, y: NDArray, rows: NDArray) -> NDArray:
    return np.asarray(model.predict(X[rows]), dtype=np.float64).reshape(y[rows].shape)


def _details(model: Any, X: Any, y: NDArray, train: NDArray) -> dict[str, Any]:
    rows = train[:: -(-len(train) // _SCORED_TRAINING_ROWS)]
    errors = pd.DataFrame(np.abs(_predict(model, X, y, rows) - y[rows]))
    circuit = first_circuit(model)
    if not hasattr(model, "best_estimator_"):
        model = getattr(model, "estimator_", None)
    chosen = ", ".join(f"{k}={v}" for k, v in getattr(model, "best_params_", {}).items())
    if not chosen and hasattr(model, "best_estimator_"):
        chosen = " ".join(repr(model.best_estimator_).split())
    return {"train_maes": errors.mean().tolist(), "chosen": chosen, "circuit": circuit}
