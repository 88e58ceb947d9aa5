"""Scores from a table of predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qmolprop.evaluation.crossval import KEYS


def fold_scores(predictions: pd.DataFrame, keys: Sequence[str] = KEYS) -> pd.DataFrame:
    """Return `mae`, `mse`, `rmse` and `r2` for each entry and fold."""
    error = predictions["predicted"] - predictions["actual"]
    folds = predictions.assign(mae=error.abs(), mse=error**2).groupby([*keys, "fold"], sort=False)
    scores = folds[["mae", "mse", *predictions.filter(["fit_seconds"])]].mean()
    variance = folds["actual"].var(ddof=0).replace(0, np.nan)
    return scores.assign(rmse=scores["mse"] ** 0.5, r2=1 - scores["mse"] / variance).reset_index()


def fold_maes(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the folds-by-models table of MAEs."""
    scores = fold_scores(predictions, ["model"])
    return scores.pivot(index="fold", columns="model", values="mae")[scores["model"].unique()]


def summarise(predictions: pd.DataFrame, keys: Sequence[str] = KEYS) -> pd.DataFrame:
    """Return each entry's mean scores over the folds, and their standard deviations."""
    entries = fold_scores(predictions, keys).groupby(list(keys), sort=False)
    means = entries[["mae", "rmse", "r2", "mse", *predictions.filter(["fit_seconds"])]].mean()
    return means.join(entries[["mae", "r2"]].std().add_suffix("_sd")).reset_index()


def within_thresholds(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the percentage of each entry's errors within 5 and 10 units, and 5 and 10%."""
    error = (predictions["predicted"] - predictions["actual"]).abs()
    hits = {f"within_{limit}": error <= limit for limit in (5, 10)}
    hits |= {
        f"within_{limit}_percent": error <= limit / 100 * predictions["actual"].abs()
        for limit in (5, 10)
    }
    return (100 * predictions[KEYS].assign(**hits).groupby(KEYS, sort=False).mean()).reset_index()


def mae_by(predictions: pd.DataFrame, classes: pd.Series) -> pd.DataFrame:
    """Return each model's MAE within each class, beside the number of rows in it."""
    error = (predictions["predicted"] - predictions["actual"]).abs()
    cells = error.groupby([classes, predictions["model"]], observed=True)
    table = cells.mean().unstack()[predictions["model"].unique()]
    repeats = predictions["repeat"].nunique() if "repeat" in predictions else 1
    table.insert(0, "rows", cells.size().unstack().max(axis=1) // repeats, allow_duplicates=True)
    return table.rename_axis(columns=None).reset_index()
