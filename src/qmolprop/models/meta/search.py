"""Grid search on inner folds."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GroupKFold, ParameterGrid

from qmolprop import progress
from qmolprop.models.base import Wrapper, fit_clone
from qmolprop.models.settings import Several
from qmolprop.parallel import run_jobs


class Search(Wrapper):
    """Picks the point of `grid` with the least absolute error over inner folds, and refits it.

    The folds keep `groups` together. Under cross-validation this is a nested search.
    """

    def __init__(self, estimator: Any, grid: dict[str, Any] | list, n_folds: Several = 3) -> None:
        self.estimator = estimator
        self.grid = grid
        self.n_folds = n_folds

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        """Fit. With `checkpoint_dir`, a repeated call resumes."""
        X, y = self._check_fit(X, y, min_rows=self.n_folds)
        points = list(ParameterGrid(self.grid))
        candidates = [clone(self.estimator).set_params(**point) for point in points]
        best = inner_errors(candidates, X, y, groups, self.n_folds, checkpoint_dir).argmin()
        extras = {"groups": _or_each_row(groups, len(y)), "checkpoint_dir": checkpoint_dir}
        self.best_params_ = points[best]
        self.best_estimator_ = fit_clone(candidates[best], X, y, **extras)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        X = self._check_predict(X)
        return self.best_estimator_.predict(X)


def inner_errors(
    candidates: Sequence[BaseEstimator],
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None,
    n_folds: int,
    checkpoint_dir: Path | None = None,
    n_scored: int | None = None,
) -> NDArray[np.float64]:
    """Return each candidate's mean absolute error over folds that keep the `groups` together.

    With `n_scored`, only so many of the folds are held out.
    """
    values = np.asarray(y)
    labels = _or_each_row(groups, len(values))

    def error(candidate: BaseEstimator, train: NDArray, test: NDArray) -> float:
        extras = {"groups": labels[train], "checkpoint_dir": checkpoint_dir}
        fitted = fit_clone(candidate, X[train], values[train], **extras)
        return np.abs(fitted.predict(X[test]) - values[test]).mean()

    # Not GridSearchCV: its jobs would share torch's random state in a Dask worker's threads.
    folds = list(GroupKFold(n_folds, shuffle=True, random_state=0).split(values, groups=labels))
    folds = folds[:n_scored]
    errors = run_jobs(partial(error, each, *fold) for each in candidates for fold in folds)
    done = list(progress.track(errors, "Searching", len(candidates) * len(folds)))
    return np.reshape(done, (len(candidates), -1)).mean(axis=1)


def _or_each_row(groups: ArrayLike | None, n_rows: int) -> NDArray:
    return np.arange(n_rows) if groups is None else np.asarray(groups)
