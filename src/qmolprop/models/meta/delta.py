"""Delta learning: a cheap level of theory, calibrated, plus a learnt correction."""

from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.isotonic import IsotonicRegression

from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.models.base import Wrapper, fit_clone
from qmolprop.pretrained.bonds.model import shipped_bond_model

Calibration = Literal["none", "isotonic", "residual"]
CALIBRATIONS: tuple[Calibration, ...] = get_args(Calibration)
_ROWS_PER_KNOT = 25


class Delta(Wrapper):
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
        self,
        estimator: Any,
        baseline: Literal["column", "shipped"] = "column",
        calibration: Calibration = "none",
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
        """Fit. With `checkpoint_dir`, a repeated call resumes."""
        X, y = self._check_fit(X, y)
        if self.baseline == "shipped":
            if not isinstance(X, GraphRows) or X.sites is None:
                raise InputError("The shipped baseline is for bonds: it needs a bond_index column.")
            self.low_model_ = shipped_bond_model()
        X, low = self._split(X)
        self.knots_, self.shifts_ = _calibration(low, y, self.calibration)
        extras = {"groups": groups, "checkpoint_dir": checkpoint_dir}
        self.estimator_ = fit_clone(self.estimator, X, y - self._calibrated(low), **extras)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        X, low = self._split(self._check_predict(X))
        return self._calibrated(low) + self.estimator_.predict(X)

    def corrector_input(self, X: Any) -> Any:
        """Return X as `estimator_` reads it."""
        return self._split(self._check_predict(X))[0]

    def baseline_flags(self, X: Any) -> NDArray[np.object_]:
        """Return the low level's own flags. A correction cannot be trusted further than that."""
        if self.baseline == "column":
            return np.full(len(X), "", dtype=object)
        return self.low_model_.estimate(X)["bde"].flags

    @property
    def starts_from_encoder(self) -> bool:
        return self.baseline == "shipped" or super().starts_from_encoder

    def _calibrated(self, low: NDArray) -> NDArray:
        return low + np.interp(low, self.knots_, self.shifts_)

    def _split(self, X: Any) -> tuple[Any, NDArray]:
        """Return what `estimator` reads, and the low level."""
        values = X.descriptors if isinstance(X, GraphRows) else np.asarray(X)
        if self.baseline == "column":
            return X, values[:, -1].astype(float)
        low = self.low_model_.estimate(X)["bde"].values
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
