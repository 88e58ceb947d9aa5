"""Fit every entry on the same folds, and collect its predictions."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from qmolprop import __version__, progress
from qmolprop.models.base import fit_clone
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.encoder import shipped_encoder
from qmolprop.quantum.expectations import Execution
from qmolprop.storage.cache import cached

KEYS = ["model", "recipe", "features"]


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
) -> pd.DataFrame:
    """Return one line for each entry and held-out row: `KEYS`, fold, row, actual, predicted.

    A `(rows, targets)` y gives a line for each known value, with its column as `output`. Finished
    fits are kept in `checkpoint_dir`, so a repeated call does only the rest.
    """
    jobs = [
        partial(_run, entry, y, fold, groups, checkpoint_dir) for entry in entries for fold in folds
    ]
    results = run_jobs(jobs)
    return pd.concat(progress.track(results, "Cross-validating", len(jobs)), ignore_index=True)


def held_out(labels: Sequence[str], fold: Fold, y: NDArray, predicted: NDArray) -> pd.DataFrame:
    """Return one fit's lines of the predictions table."""
    values = {"fold": fold.number, "row": fold.test, "actual": y[fold.test], "predicted": predicted}
    return pd.DataFrame(dict(zip(KEYS, labels, strict=True)) | values)


def _run(
    entry: Entry, y: NDArray, fold: Fold, groups: NDArray, checkpoints: Path | None
) -> pd.DataFrame:
    def fit_and_predict() -> dict[str, NDArray]:
        start = time.perf_counter()
        extras = {"groups": groups[fold.train], "checkpoint_dir": checkpoints}
        model = fit_clone(entry.estimator, entry.X[fold.train], y[fold.train], **extras)
        seconds = np.array(time.perf_counter() - start)
        return {"seconds": seconds, "predicted": model.predict(entry.X[fold.test])}

    found = cached(checkpoints, (entry.fit_inputs, y, fold, groups), fit_and_predict)
    if y.ndim == 1:
        lines = held_out(entry.labels, fold, y, found["predicted"])
    else:
        lines = pd.concat(
            held_out(entry.labels, fold, actual, predicted).assign(output=number)
            for number, (actual, predicted) in enumerate(
                zip(y.T, found["predicted"].T, strict=True)
            )
        ).dropna(subset="actual")
    return lines.assign(fit_seconds=found["seconds"].item())
