"""Paired comparisons over folds, with a verdict that can be "inconclusive"."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

ALPHA = 0.05
METHOD = (
    "The difference is the model's MAE less the other's, averaged over folds, so a negative one "
    "favours the model. Its 95% interval is corrected for the overlap of training sets (Nadeau and "
    "Bengio) and for the number of comparisons in this table (Bonferroni). An interval that holds "
    "zero is inconclusive."
)


def corrected_interval(differences: NDArray, alpha: float) -> tuple[float, float]:
    """Return mean +- t * sqrt((1/k + 1/(k - 1)) s^2), from the differences on k folds."""
    k, mean = len(differences), float(np.mean(differences))
    error = np.sqrt((1 / k + 1 / (k - 1)) * np.var(differences, ddof=1))
    margin = float(stats.t.ppf(1 - alpha / 2, k - 1) * error)
    return mean - margin, mean + margin


def paired_verdicts(maes: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """Compare each `(model, other)` pair of columns of a folds-by-models table of MAEs."""
    rows = []
    for model, other in pairs:
        differences = (maes[model] - maes[other]).to_numpy()
        lower, upper = corrected_interval(differences, ALPHA / len(pairs))
        verdict = "better" if upper < 0 else "worse" if lower > 0 else "inconclusive"
        rows.append((model, other, differences.mean(), lower, upper, verdict))
    return pd.DataFrame(
        rows, columns=["model", "against", "mae_difference", "lower", "upper", "verdict"]
    )
