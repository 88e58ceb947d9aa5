"""Prediction intervals around any regressor, from its errors on molecules that it has not seen."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.models.base import Wrapper, fit_clone
from qmolprop.models.settings import Seed
from qmolprop.uncertainty.intervals import ScaledInterval

_FOLDS = 5
_MAX_GROUPS_FOR_FOLDS = 500
_MAX_HELD_OUT_GROUPS = 1000
_NEGLIGIBLE_SHARE = 0.05


class Conformal(Wrapper):
    """`predict(X) +- half_width_` is a 90% interval; `held_out_mae_` is from the same errors.

    Up to 500 groups, the errors come from five folds. Beyond, they come from a fifth of the groups
    (1,000 at most). The estimator is then refitted on all rows, unless under 5% were held out.
    """

    def __init__(self, estimator: Any, random_state: Seed = 0) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        """Fit. With `checkpoint_dir`, a repeated call resumes."""
        X, y = self._check_fit(X, y, min_rows=2)
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        count = len(np.unique(groups))
        if count < _FOLDS:
            raise InputError(f"Training needs at least {_FOLDS} different molecules, not {count}.")
        if count <= _MAX_GROUPS_FOR_FOLDS:
            splitter = GroupKFold(_FOLDS, shuffle=True, random_state=self.random_state)
        else:
            held_out = min(count // _FOLDS, _MAX_HELD_OUT_GROUPS)
            splitter = GroupShuffleSplit(1, test_size=held_out, random_state=self.random_state)

        def fit(rows: NDArray | slice) -> BaseEstimator:
            extras = {"groups": groups[rows], "checkpoint_dir": checkpoint_dir}
            return fit_clone(self.estimator, X[rows], y[rows], **extras)

        errors: list[float] = []
        for train, test in progress.track(list(splitter.split(y, groups=groups)), "Calibrating"):
            self.estimator_ = fit(train)
            errors.extend(np.abs(self.estimator_.predict(X[test]) - y[test]))
        if len(errors) >= _NEGLIGIBLE_SHARE * len(y):
            self.estimator_ = fit(slice(None))
        self.interval_ = ScaledInterval.fit(np.array(errors))
        self.held_out_mae_ = float(np.mean(errors))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        X = self._check_predict(X)
        return self.estimator_.predict(X)

    @property
    def half_width_(self) -> float:
        return self.interval_.constant_half_width
