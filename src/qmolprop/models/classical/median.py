"""The trivial baseline."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from qmolprop.features.graph_rows import GraphRows
from qmolprop.models.base import Regressor


class Median(Regressor):
    """Always answers the training median: the baseline that any model has to beat."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.median_ = float(np.median(self._check_fit(X, y)[1]))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return np.full(len(self._check_predict(X)), self.median_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def _is_graphs(self, X: object) -> bool:
        """It stands beside any model, and takes whatever that one reads."""
        return isinstance(X, GraphRows)
