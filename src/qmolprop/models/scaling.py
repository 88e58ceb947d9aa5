"""Bring any feature matrix to one number a qubit, between 0 and 1."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression

from qmolprop.errors import InputError, check_choice

DEFAULT_QUBITS = 6
_INPUT_LIMIT = 6.0  # standard deviations; some descriptors have wild tails
_KNOTS = 17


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
            if rank and np.ptp(y):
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


class QubitScaler(TransformerMixin, BaseEstimator):
    """Maps the training range of each (reduced) column to 0 to 1, and clips beyond it.

    `minmax` is linear. `spread` goes half way to the ranks, so that a few extreme values, such as
    bromine's atomic number, do not squeeze the rest into a sliver of the range.
    """

    def __init__(self, n_qubits: int | None = None, scaling: str = "spread") -> None:
        self.n_qubits = n_qubits
        self.scaling = scaling

    def fit(self, X: NDArray, y: ArrayLike) -> Self:
        check_choice("scaling", self.scaling, ("spread", "minmax"))
        self.n_qubits_ = min(X.shape[1], DEFAULT_QUBITS) if self.n_qubits is None else self.n_qubits
        if self.n_qubits_ < 1:
            raise InputError("A model needs at least one qubit.")
        self.reducer_ = Reducer(self.n_qubits_).fit(X, y)
        levels = np.linspace(0, 1, _KNOTS if self.scaling == "spread" else 2)
        self.knots_, self.positions_ = [], []
        for column in self.reducer_.transform(X).T:
            knots = np.unique(np.quantile(np.unique(column), levels, method="nearest"))
            linear = (knots - knots[0]) / (np.ptp(knots) or 1)
            self.knots_.append(knots)
            self.positions_.append((linear + np.linspace(0, 1, len(knots))) / 2)
        return self

    def transform(self, X: NDArray) -> NDArray[np.float64]:
        """Return `(rows, n_qubits_)`. With more qubits than columns, the columns repeat."""
        columns = zip(self.reducer_.transform(X).T, self.knots_, self.positions_, strict=True)
        scaled = np.column_stack([np.interp(*column) for column in columns])
        return scaled[:, np.arange(self.n_qubits_) % scaled.shape[1]]


def auto_bandwidth(feature_map: str, n_rows: int) -> float:
    """Return 0.4 n^(1/5) radians, at most 2.6: more rows can pin down a more curved function.

    The ZZ map turns its phases several times faster with x, so it gets under a third of that.
    """
    return min(0.4 * n_rows**0.2, 2.6) * (0.28 if feature_map == "zz" else 1)


def distinct_rows(X: NDArray) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the distinct rows in order of appearance, and each row's number among them."""
    row = pd.DataFrame(X).groupby(list(range(X.shape[1])), sort=False).ngroup().to_numpy()
    return X[np.unique(row, return_index=True)[1]], row
