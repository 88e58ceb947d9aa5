"""Regressors around other regressors, and the trivial one."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils.validation import has_fit_parameter

from qmolprop.models.scaling import DEFAULT_QUBITS, Reducer


def fit_clone(estimator: BaseEstimator, X: Any, y: ArrayLike, **extras: Any) -> Any:
    """Fit a fresh copy, giving it those of `extras` (such as `groups`) that its `fit` takes."""
    taken = {name: value for name, value in extras.items() if has_fit_parameter(estimator, name)}
    return clone(estimator).fit(X, y, **taken)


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

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        extras: dict[str, Any] = {"groups": np.arange(len(X)) if groups is None else groups}
        if has_fit_parameter(self.estimator, "checkpoint_dir"):
            extras["checkpoint_dir"] = checkpoint_dir
        # Routing lets the groups reach a network's own inner split, and not only the folds.
        with config_context(enable_metadata_routing=True):
            estimator = clone(self.estimator)
            if taken := {name: True for name in extras if has_fit_parameter(estimator, name)}:
                estimator.set_fit_request(**taken)
            search = GridSearchCV(
                estimator,
                self.grid,
                scoring="neg_mean_absolute_error",
                cv=GroupKFold(self.n_folds, shuffle=True, random_state=0),
                error_score="raise",
            ).fit(X, y, **extras)
        self.best_params_, self.best_estimator_ = search.best_params_, search.best_estimator_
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
