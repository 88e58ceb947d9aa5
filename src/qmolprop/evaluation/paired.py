"""Paired comparisons over folds, with a verdict that can be "equivalent" or "inconclusive"."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

ALPHA, POWER = 0.05, 0.8
MARGIN_SHARE = 0.05  # of the other model's MAE
METHOD = (
    "The difference is the model's MAE less the other's, averaged over folds, so a negative one "
    "favours the model. Its 95% interval is corrected for the overlap of training sets (Nadeau and "
    "Bengio) and for the number of comparisons in this table (Bonferroni). An interval that holds "
    "zero is equivalent if it lies within the margin, and else inconclusive. A true difference as "
    "large as the detectable one would be found four times in five."
)
_COLUMNS = ["model", "against", "mae_difference", "lower", "upper", "verdict"]


def corrected_interval(
    differences: NDArray, alpha: float, n_folds: int | None = None
) -> tuple[float, float]:
    """Return mean +- t * sqrt((1/n + 1/(k - 1)) s^2), from n differences in repeats of k folds."""
    n, mean = len(differences), float(np.mean(differences))
    error = np.sqrt((1 / n + 1 / ((n_folds or n) - 1)) * np.var(differences, ddof=1))
    half_width = float(stats.t.ppf(1 - alpha / 2, n - 1) * error)
    return mean - half_width, mean + half_width


def paired_verdicts(
    maes: pd.DataFrame,
    pairs: Sequence[tuple[str, str]],
    n_folds: int | None = None,
    margin: float | None = None,
) -> pd.DataFrame:
    """Compare each `(model, other)` pair of columns of a folds-by-models table of MAEs.

    `n_folds` is that of one repeat. The `margin` is by default 5% of the other's MAE.
    """
    rows, alpha = [], ALPHA / max(1, len(pairs))
    critical, for_power = stats.t.ppf([1 - alpha / 2, POWER], len(maes) - 1)
    for model, other in pairs:
        differences = (maes[model] - maes[other]).to_numpy()
        lower, upper = corrected_interval(differences, alpha, n_folds)
        limit = MARGIN_SHARE * maes[other].mean() if margin is None else margin
        undecided = "equivalent" if -limit <= lower and upper <= limit else "inconclusive"
        verdict = "better" if upper < 0 else "worse" if lower > 0 else undecided
        detectable = (upper - lower) / 2 * (1 + for_power / critical)
        rows.append((model, other, differences.mean(), lower, upper, verdict, limit, detectable))
    return pd.DataFrame(rows, columns=[*_COLUMNS, "margin", "detectable"])
