"""The one prediction interval: a conformal quantile times a scale that follows the uncertainty."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

COVERAGE = 0.9


@dataclass(frozen=True)
class ScaledInterval:
    """half-width = (features @ weights) * quantiles[group]

    The uncertainty features are `(rows, k)` and non-negative, such as an ensemble's disagreement,
    and the last is above zero. Each group of rows is calibrated apart.
    """

    weights: NDArray[np.float64]
    quantiles: NDArray[np.float64]

    @classmethod
    def fit(
        cls,
        errors: NDArray,
        features: NDArray | None = None,
        groups: NDArray | None = None,
        n_groups: int = 1,
    ) -> Self:
        """Calibrate on the absolute errors of rows that were not trained on.

        With no features all rows get one width. No group gets a lower quantile than the first.
        """
        features = np.ones((len(errors), 1)) if features is None else features
        groups = np.zeros(len(errors), dtype=np.int64) if groups is None else groups
        weights = _likeliest_weights(features, errors)
        scores = errors / (features @ weights)
        quantiles = np.array([conformal_quantile(scores[groups == g]) for g in range(n_groups)])
        return cls(weights, quantiles.clip(min=quantiles[0]))

    def half_widths(self, features: NDArray, groups: NDArray | int = 0) -> NDArray[np.float64]:
        """Return each row's half-width."""
        return features @ self.weights * self.quantiles[groups]

    @property
    def constant_half_width(self) -> float:
        """The half-width of an interval that was fitted with no features."""
        return self.half_widths(np.ones((1, 1))).item()


def cross_fitted_half_widths(
    errors: NDArray,
    features: NDArray,
    folds: NDArray,
    groups: NDArray | None = None,
    n_groups: int = 1,
) -> NDArray[np.float64]:
    """Return each row's half-width from an interval that was calibrated without its fold.

    This measures coverage on the same rows that calibrate a model.
    """
    groups = np.zeros(len(errors), dtype=np.int64) if groups is None else groups
    half_widths = np.empty(len(errors))
    for fold in np.unique(folds):
        held, rest = folds == fold, folds != fold
        interval = ScaledInterval.fit(errors[rest], features[rest], groups[rest], n_groups)
        half_widths[held] = interval.half_widths(features[held], groups[held])
    return half_widths


def conformal_quantile(scores: ArrayLike, coverage: float = COVERAGE) -> float:
    """Return the ceil((n + 1) * coverage)-th smallest score, or infinity if there are too few.

    A new score, exchangeable with these, is no larger with at least that probability.
    """
    ordered = np.sort(scores)
    rank = math.ceil(round((len(ordered) + 1) * coverage, 9))
    return float(ordered[rank - 1]) if rank <= len(ordered) else math.inf


def _likeliest_weights(features: NDArray, errors: NDArray) -> NDArray[np.float64]:
    """Return the weights, from 0, that make `features @ weights` the likeliest Laplace scale."""
    if features.shape[1] == 1:
        return np.ones(1)
    from scipy.optimize import minimize  # slow to import, and predicting does not need it

    # In units of each column's mean: a degree and a log unit differ a hundredfold.
    usual, usual_error = features.mean(axis=0).clip(min=1e-6), errors.mean()
    features, errors = features / usual, errors / usual_error
    errors = errors.clip(max=np.quantile(errors, 0.99))  # a few labels are plainly wrong

    def loss(weights: NDArray) -> float:
        scale = features @ weights
        return float(np.mean(np.log(scale) + errors / scale))

    bounds = [(0, None)] * (features.shape[1] - 1) + [(0.01, None)]
    return minimize(loss, np.full(features.shape[1], 0.1), bounds=bounds).x / usual * usual_error
