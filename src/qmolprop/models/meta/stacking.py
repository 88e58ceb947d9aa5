"""A linear model, and its stack with non-linear ones."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GroupKFold
from sklearn.utils.validation import check_is_fitted, validate_data

from qmolprop.models.classical.support_vector import SVR
from qmolprop.models.classical.trees import GradientBoosting
from qmolprop.models.scaling import Reducer


class Linear(RegressorMixin, BaseEstimator):
    """Ridge regression on standardised features; on `xtb` features, a bond-order model.

    With no `alpha`, leave-one-out errors choose it.
    """

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    def fit(self, X: NDArray, y: NDArray) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64, ensure_min_samples=2)
        self.scaler_ = Reducer(None).fit(X, y)
        ridge = RidgeCV(self.alpha or np.logspace(-2, 4, 13)).fit(self.scaler_.transform(X), y)
        self.coef_, self.intercept_ = ridge.coef_, ridge.intercept_
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        return self.scaler_.transform(rows) @ self.coef_ + self.intercept_


class Stack(RegressorMixin, BaseEstimator):
    """`Linear`, boosted trees and SVR, with non-negative weights from `n_folds` inner folds."""

    def __init__(
        self,
        *,
        n_folds: int = 4,
        C: float = 10.0,
        max_iter: int = 300,
        random_state: int | None = 0,
    ) -> None:
        self.n_folds = n_folds
        self.C = C
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray, groups: ArrayLike | None = None) -> Self:
        """Fit. The inner folds keep `groups` together."""
        X, y = validate_data(self, X, y, y_numeric=True)
        groups = np.arange(len(y)) if groups is None else groups
        splitter = GroupKFold(min(self.n_folds, len(np.unique(groups))))
        trees = GradientBoosting(max_iter=self.max_iter, random_state=self.random_state)
        stack = StackingRegressor(
            [("linear", Linear()), ("gbm", trees), ("svr", SVR(C=self.C))],
            LinearRegression(positive=True),
            cv=list(splitter.split(X, groups=groups)),
        ).fit(X, y)
        self.estimators_, final = list(stack.estimators_), stack.final_estimator_
        self.coef_, self.intercept_ = final.coef_, final.intercept_
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.coef_ @ [model.predict(X) for model in self.estimators_] + self.intercept_
