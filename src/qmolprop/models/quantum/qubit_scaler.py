"""Bring any feature matrix to one number a qubit, between 0 and 1."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from qmolprop.errors import InputError, check_choice
from qmolprop.models.scaling import DEFAULT_QUBITS, Reducer

_KNOTS = 17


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
