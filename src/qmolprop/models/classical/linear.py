"""A linear model."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import RidgeCV

from qmolprop.models.base import Grid, Regressor
from qmolprop.models.scaling import Reducer
from qmolprop.models.settings import Positive


class Linear(Regressor):
    """Ridge regression on standardised features; on `xtb` features, a bond-order model.

    With no `alpha`, leave-one-out errors choose it.
    """

    search_grid: ClassVar[Grid] = {"alpha": [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]}

    def __init__(self, alpha: Positive | None = None) -> None:
        self.alpha = alpha

    def fit(self, X: NDArray, y: NDArray) -> Self:
        X, y = self._check_fit(X, y, min_rows=2)
        self.scaler_ = Reducer(None).fit(X, y)
        ridge = RidgeCV(self.alpha or np.logspace(-2, 4, 13)).fit(self.scaler_.transform(X), y)
        self.coef_, self.intercept_ = ridge.coef_, ridge.intercept_
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        rows = self._check_predict(X)
        return self.scaler_.transform(rows) @ self.coef_ + self.intercept_
