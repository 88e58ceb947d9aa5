"""A stack of a linear model and two non-linear ones."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold

from qmolprop.models.base import Grid, Regressor
from qmolprop.models.classical.linear import Linear
from qmolprop.models.classical.svr import SVR
from qmolprop.models.classical.trees import GradientBoosting
from qmolprop.models.settings import (
    Count,
    Positive,
    Seed,
    Several,
)


@dataclass(eq=False, repr=False, kw_only=True)
class Stack(Regressor):
    """`Linear`, boosted trees and SVR, with non-negative weights from `n_folds` inner folds."""

    search_grid: ClassVar[Grid] = {"max_iter": [100, 300, 600], "C": [2.0, 20.0]}

    n_folds: Several = 4
    C: Positive = 10.0
    max_iter: Count = 300
    random_state: Seed = 0

    def fit(self, X: NDArray, y: NDArray, groups: ArrayLike | None = None) -> Self:
        """Fit. The inner folds keep `groups` together."""
        X, y = self._check_fit(X, y, min_rows=4)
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
        self.n_iter_ = stack.named_estimators_["gbm"].n_iter_
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        X = self._check_predict(X)
        return self.coef_ @ [model.predict(X) for model in self.estimators_] + self.intercept_
