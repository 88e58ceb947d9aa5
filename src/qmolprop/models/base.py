"""What every model says about itself, and the checks that each `fit` and `predict` starts with."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils import check_array, get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.models.settings import check_settings

Grid = dict[str, list]


class Regressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor that `train` and `compare` know how to feed."""

    # Six points, so that every model has the same tuning budget.
    search_grid: ClassVar[Grid] = {}
    # Whether one fit takes all targets, gaps included, and gives its own intervals.
    learns_together: ClassVar[bool] = False
    reads_positions: ClassVar[bool] = False
    _reads_graphs: ClassVar[bool] = False
    _input_dtype: ClassVar[Any] = np.float64

    @property
    def reads_graphs(self) -> bool:
        """Whether X is `GraphRows`, and no matrix."""
        return self._reads_graphs

    @property
    def needs_descriptors(self) -> bool:
        """Whether it is given a default set of numeric features."""
        return not self.reads_graphs

    @property
    def starts_from_encoder(self) -> bool:
        """Whether it starts from the shipped encoder, which has seen the public bond table."""
        return False

    def _check_fit(self, X: Any, y: Any, min_rows: int = 1) -> tuple[Any, NDArray[np.float64]]:
        """Check the settings and the data. Graphs may have several targets, with gaps."""
        check_settings(self)
        if not self._is_graphs(X):
            several = get_tags(self).target_tags.multi_output
            options = {"dtype": self._input_dtype, "ensure_min_samples": min_rows}
            X, y = validate_data(self, X, y, multi_output=several, y_numeric=True, **options)
            return X, np.asarray(y, dtype=np.float64)
        self.n_features_in_ = X.shape[1]
        y = check_array(y, ensure_2d=False, ensure_all_finite="allow-nan", dtype=np.float64)
        if len(y) != len(X) or np.isnan(y.reshape(len(y), -1)).all(axis=1).any():
            raise InputError("Each row needs a value for at least one target.")
        return X, y

    def _check_predict(self, X: Any) -> Any:
        """Return X, if this model is fitted and X is like what it was fitted on."""
        check_is_fitted(self)
        if not self._is_graphs(X):
            return validate_data(self, X, reset=False, dtype=self._input_dtype)
        if X.shape[1] != getattr(self, "n_features_in_", X.shape[1]):
            raise InputError(f"X has {X.shape[1]} descriptors, not {self.n_features_in_}.")
        return X

    def _is_graphs(self, X: object) -> bool:
        if isinstance(X, GraphRows) != self.reads_graphs:
            wanted = "molecular graphs" if self.reads_graphs else "a numeric matrix"
            raise InputError(f"{type(self).__name__} reads {wanted}.")
        return self.reads_graphs


class Wrapper(Regressor):
    """A regressor around `estimator`, ours or scikit-learn's. It reads what that one reads."""

    estimator: Any
    _input_dtype: ClassVar[Any] = [np.float64, np.float32]

    @property
    def reads_graphs(self) -> bool:
        return getattr(self.estimator, "reads_graphs", False)

    @property
    def starts_from_encoder(self) -> bool:
        return getattr(self.estimator, "starts_from_encoder", False)

    def _is_graphs(self, X: object) -> bool:
        return isinstance(X, GraphRows)  # `estimator` judges whether that is right


def fit_clone(estimator: BaseEstimator, X: Any, y: ArrayLike, **extras: Any) -> Any:
    """Fit a fresh copy, giving it those of `extras` (such as `groups`) that its `fit` takes."""
    taken = {name: value for name, value in extras.items() if has_fit_parameter(estimator, name)}
    return clone(estimator).fit(X, y, **taken)


def learns_together(estimator: BaseEstimator) -> bool:
    """Say whether one fit takes all targets, gaps included, and gives its own intervals."""
    return getattr(estimator, "learns_together", False)
