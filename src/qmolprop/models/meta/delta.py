"""Delta learning: a cheap level of theory, calibrated, plus a learnt correction."""

import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.isotonic import IsotonicRegression
from sklearn.utils.validation import check_is_fitted

from qmolprop.errors import InputError, check_choice
from qmolprop.features.graphs import GraphRows
from qmolprop.models.meta.wrappers import fit_clone
from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor

CALIBRATIONS = ("none", "isotonic", "residual")
_ROWS_PER_KNOT = 25


class Delta(RegressorMixin, BaseEstimator):
    """y = calibrated(low) + estimator(X, low), where `estimator` learns what is left over.

    Parameters
    ----------
    estimator : Any of our models, a VQR or QCNN included. `Median` leaves the calibration alone.
    baseline : `column` takes the low level from X's last column. `shipped` predicts it with the
        shipped bond model, of which the fitted wrapper keeps a copy; X is then bond graphs.
    calibration : `isotonic` is a rising curve from the low level to y, and `residual` a straight
        line. Beyond the training range the curve goes on with slope 1.
    """

    def __init__(
        self, estimator: BaseEstimator, baseline: str = "column", calibration: str = "none"
    ) -> None:
        self.estimator = estimator
        self.baseline = baseline
        self.calibration = calibration

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        check_choice("baseline", self.baseline, ("column", "shipped"))
        check_choice("calibration", self.calibration, CALIBRATIONS)
        if self.baseline == "shipped":
            if not isinstance(X, GraphRows) or X.site is None:
                raise InputError("The shipped baseline is for bonds: it needs a bond_index column.")
            self.low_model_ = copy.deepcopy(shipped_bond_predictor())
        (X, low), y = self._split(X), np.asarray(y, dtype=float)
        self.knots_, self.shifts_ = _calibration(low, y, self.calibration)
        extras = {"groups": groups, "checkpoint_dir": checkpoint_dir}
        self.estimator_ = fit_clone(self.estimator, X, y - self._calibrated(low), **extras)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        X, low = self._split(X)
        return self._calibrated(low) + self.estimator_.predict(X)

    def _calibrated(self, low: NDArray) -> NDArray:
        return low + np.interp(low, self.knots_, self.shifts_)

    def _split(self, X: Any) -> tuple[Any, NDArray]:
        """Return what `estimator` reads, and the low level."""
        values = X.descriptors if isinstance(X, GraphRows) else np.asarray(X)
        if self.baseline == "column":
            return X, values[:, -1].astype(float)
        low = self.low_model_.evaluate(X)[0][:, 0]
        if getattr(self.estimator, "reads_graphs", False):
            return X, low
        return np.column_stack([values, low]), low


def _calibration(low: NDArray, y: NDArray, kind: str) -> tuple[NDArray, NDArray]:
    """Return knots of the low level, and what is added at each."""
    if kind == "none" or not np.ptp(low):
        return low[:1], np.zeros(1)
    if kind == "residual":
        knots = np.array([low.min(), low.max()])
        return knots, np.polyval(np.polyfit(low, y - low, 1), knots)
    # A fit through single points is a staircase; through the medians of bins it is smooth.
    bins = np.array_split(np.argsort(low), max(2, len(low) // _ROWS_PER_KNOT))
    knots, shifts = np.array([(np.median(low[b]), np.median((y - low)[b])) for b in bins]).T
    knots, first = np.unique(knots, return_index=True)
    return knots, IsotonicRegression().fit_transform(knots, knots + shifts[first]) - knots
