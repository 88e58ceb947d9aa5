"""Regressors around other regressors, and the trivial one."""

from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import GroupKFold, ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from qmolprop import progress
from qmolprop.features.graphs import GraphRows
from qmolprop.models.scaling import DEFAULT_QUBITS, Reducer
from qmolprop.parallel import run_jobs


def fit_clone(estimator: BaseEstimator, X: Any, y: ArrayLike, **extras: Any) -> Any:
    """Fit a fresh copy, giving it those of `extras` (such as `groups`) that its `fit` takes."""
    taken = {name: value for name, value in extras.items() if has_fit_parameter(estimator, name)}
    return clone(estimator).fit(X, y, **taken)


def learns_together(estimator: BaseEstimator) -> bool:
    """Say whether one fit takes all targets, gaps included, and gives its own intervals."""
    return getattr(estimator, "learns_together", False)


class Median(RegressorMixin, BaseEstimator):
    """Always answers the training median: the baseline that any model has to beat."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.median_ = float(np.median(np.asarray(y)))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return np.full(len(X), self.median_)


class Search(RegressorMixin, BaseEstimator):
    """Picks the point of `grid` with the least absolute error over inner folds, and refits it.

    The folds keep `groups` together. Under cross-validation this is a nested search.
    """

    def __init__(self, estimator: BaseEstimator, grid: dict[str, list], n_folds: int = 3) -> None:
        self.estimator = estimator
        self.grid = grid
        self.n_folds = n_folds

    @property
    def reads_graphs(self) -> bool:
        return getattr(self.estimator, "reads_graphs", False)

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        y, groups = np.asarray(y), np.arange(len(X)) if groups is None else np.asarray(groups)
        X = X if isinstance(X, GraphRows) else np.asarray(X)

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
        return self.best_estimator_.predict(X)


class Reduced(RegressorMixin, BaseEstimator):
    """Gives `estimator` the few components that a quantum model would get from the features."""

    def __init__(self, estimator: BaseEstimator, n_components: int = DEFAULT_QUBITS) -> None:
        self.estimator = estimator
        self.n_components = n_components

    def fit(self, X: NDArray, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self.reducer_ = Reducer(self.n_components).fit(X.astype(np.float64), y)
        self.estimator_ = fit_clone(self.estimator, self.reducer_.transform(X), y, groups=groups)
        return self

    def predict(self, X: NDArray) -> NDArray[np.float64]:
        return self.estimator_.predict(self.reducer_.transform(X))
