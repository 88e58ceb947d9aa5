"""A classical model on a quantum model's few inputs."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from qmolprop.models.base import Wrapper, fit_clone
from qmolprop.models.scaling import DEFAULT_QUBITS, Reducer
from qmolprop.models.settings import Count


class Reduced(Wrapper):
    """Gives `estimator` the few components that a quantum model would get from the features."""

    def __init__(self, estimator: BaseEstimator, n_components: Count = DEFAULT_QUBITS) -> None:
        self.estimator = estimator
        self.n_components = n_components

    def fit(self, X: NDArray, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        X, y = self._check_fit(X, y)
        self.reducer_ = Reducer(self.n_components).fit(X.astype(np.float64), y)
        self.estimator_ = fit_clone(self.estimator, self.reducer_.transform(X), y, groups=groups)
        return self

    def predict(self, X: NDArray) -> NDArray[np.float64]:
        X = self._check_predict(X)
        return self.estimator_.predict(self.reducer_.transform(X))
