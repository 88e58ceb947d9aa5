"""Standardising, reducing and merging the rows of a feature matrix."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression

DEFAULT_QUBITS = 6
_INPUT_LIMIT = 6.0  # standard deviations; some descriptors have wild tails


class Reducer(TransformerMixin, BaseEstimator):
    """Standardises, and projects more than `n_components` columns by partial least squares.

    It learns from the targets, so it must be fitted inside the training fold.
    """

    def __init__(self, n_components: int | None = DEFAULT_QUBITS) -> None:
        self.n_components = n_components

    def fit(self, X: NDArray, y: ArrayLike) -> Self:
        self.mean_, spread = X.mean(axis=0), X.std(axis=0)
        self.scale_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, 1.0)
        self.projection_ = None
        if self.n_components is not None and X.shape[1] > self.n_components:
            scaled, self.projection_ = self._limited(X), np.zeros((X.shape[1], self.n_components))
            rank = np.linalg.matrix_rank(np.cov(scaled.T, bias=True), hermitian=True)
            if rank and np.ptp(np.asarray(y)):
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "y residual is constant")
                    pls = PLSRegression(min(rank, self.n_components), scale=False).fit(scaled, y)
                self.projection_[:, : pls.n_components] = pls.x_rotations_
        return self

    def transform(self, X: NDArray) -> NDArray[np.float64]:
        if self.projection_ is None:
            return (X - self.mean_) / self.scale_
        return self._limited(X) @ self.projection_

    def _limited(self, X: NDArray) -> NDArray:
        return ((X - self.mean_) / self.scale_).clip(-_INPUT_LIMIT, _INPUT_LIMIT)


def distinct_rows(X: NDArray) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the distinct rows in order of appearance, and each row's number among them."""
    values = np.ascontiguousarray(X + 0)  # adding 0 gives -0.0 the bytes of 0.0
    row = pd.factorize(values.view(f"S{values[0].nbytes}").ravel().astype(object))[0]
    return X[np.unique(row, return_index=True)[1]], row
