"""Delta learning: a cheap level of theory, calibrated, plus a learnt correction."""

from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.isotonic import IsotonicRegression

from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.models.base import Wrapper, fit_clone
from qmolprop.models.meta.shipped_baseline import ShippedTarget
from qmolprop.pretrained.bonds.model import shipped_bond_model
from qmolprop.pretrained.properties.predictor import shipped_property_predictor
from qmolprop.uncertainty.estimates import Estimate

Calibration = Literal["none", "isotonic", "residual"]
CALIBRATIONS: tuple[Calibration, ...] = get_args(Calibration)
_ROWS_PER_KNOT = 25
_TRUST_STEPS = 20
_PRIOR_OF_NO_GAIN = 4.0  # as odds against a gain of any size


class Delta(Wrapper):
    """y = calibrated(low) + estimator(X, low), where `estimator` learns what is left over.

    Parameters
    ----------
    estimator : Any of our models, a VQR or QCNN included. `Median` leaves the calibration alone.
    baseline : `column` takes the low level from X's last column. `shipped` predicts it with the
        shipped bond model, of which the fitted wrapper keeps a copy; X is then graphs.
    calibration : `isotonic` is a rising curve from the low level to y, and `residual` a straight
        line. Beyond the training range the curve goes on with slope 1.
    shipped_target : For whole molecules, the shipped property that is the low level.
    """

    trust_ = 1.0  # the share of the correction that is used

    def __init__(
        self,
        estimator: Any,
        baseline: Literal["column", "shipped"] = "column",
        calibration: Calibration = "none",
        shipped_target: ShippedTarget | None = None,
    ) -> None:
        self.estimator = estimator
        self.baseline = baseline
        self.calibration = calibration
        self.shipped_target = shipped_target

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
            if not isinstance(X, GraphRows) or (X.sites is None and self.shipped_target is None):
                raise InputError("The shipped baseline needs bonds, or a shipped property's name.")
            self.low_model_: Any = (
                shipped_property_predictor() if self.shipped_target else shipped_bond_model()
            )
        X, low = self._split(X)
        self.knots_, self.shifts_ = _calibration(low, y, self.calibration)
        extras = {"groups": groups, "checkpoint_dir": checkpoint_dir}
        self.estimator_ = fit_clone(self.estimator, X, y - self._calibrated(low), **extras)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        X, low = self._split(self._check_predict(X))
        correction = self._calibrated(low) - low + self.estimator_.predict(X)
        return low + self.trust_ * correction

    def low_level(self, X: Any) -> NDArray[np.float64]:
        return self._split(self._check_predict(X))[1]

    def weigh(self, y: NDArray, low: NDArray, corrected: NDArray) -> NDArray[np.float64]:
        """Set `trust_` from predictions on rows not trained on; return those as it makes them.

        A shipped property is hard to better with a few values, so these must show that they do.
        """
        if self.shipped_target is None:
            return corrected
        shares = np.linspace(0, 1, _TRUST_STEPS + 1)
        errors = np.abs(low + shares[:, None] * (corrected - low) - y).mean(axis=1) + 1e-12
        prior = np.append(_PRIOR_OF_NO_GAIN, np.full(_TRUST_STEPS, 1 / _TRUST_STEPS))
        posterior = prior * (errors.min() / errors) ** len(y)
        self.trust_ = float(posterior @ shares / posterior.sum())
        return low + self.trust_ * (corrected - low)

    def corrector_input(self, X: Any) -> Any:
        """Return X as `estimator_` reads it."""
        return self._split(self._check_predict(X))[0]

    def baseline_flags(self, X: Any) -> NDArray[np.object_]:
        """Return the low level's own flags. A correction cannot be trusted further than that."""
        if self.baseline == "column":
            return np.full(len(X), "", dtype=object)
        return self._shipped(X).flags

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
        low = self._shipped(X).values
        if getattr(self.estimator, "reads_graphs", False):
            return X, low
        return np.column_stack([values, np.nan_to_num(low)]), low

    def _shipped(self, X: GraphRows) -> Estimate:
        if self.shipped_target:
            return self.shipped_target.estimate(self.low_model_, X)
        return self.low_model_.estimate(X)["bde"]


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
