"""Grid search on inner folds."""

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
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)

        def fit(point: dict, rows: NDArray | slice) -> BaseEstimator:
            extras = {"groups": groups[rows], "checkpoint_dir": checkpoint_dir}
            return fit_clone(clone(self.estimator).set_params(**point), X[rows], y[rows], **extras)

        def error(point: dict, train: NDArray, test: NDArray) -> float:
            return np.abs(fit(point, train).predict(X[test]) - y[test]).mean()

        # Not GridSearchCV: its jobs would share torch's random state in a Dask worker's threads.
        points = list(ParameterGrid(self.grid))
        folds = list(GroupKFold(self.n_folds, shuffle=True, random_state=0).split(y, groups=groups))
        errors = run_jobs(partial(error, point, *fold) for point in points for fold in folds)
        done = list(progress.track(errors, "Searching", len(points) * len(folds)))
        self.best_params_ = points[np.reshape(done, (len(points), -1)).mean(axis=1).argmin()]
        self.best_estimator_ = fit(self.best_params_, slice(None))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        X = self._check_predict(X)
        return self.best_estimator_.predict(X)
