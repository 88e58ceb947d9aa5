"""The shipped property model's intervals, and the scores on its model card."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.chem.amines import amines
from qmolprop.chem.molecules import parse
from qmolprop.datasets.splits import fixed_folds
from qmolprop.pretrained.heads import SETTINGS
from qmolprop.pretrained.properties.predictor import PropertyPredictor, Reading
from qmolprop.tables.columns import PROPERTIES, TEMPERATURE
from qmolprop.uncertainty.intervals import conformal_quantile, doubt_weights

_USUAL_DISTANCES = (0.33, 0.98)  # quantiles
_LARGE = 20  # heavy atoms


def calibrate(predictor: PropertyPredictor, reading: Reading, table: pd.DataFrame) -> None:
    """Set the intervals of every head and device, from molecules that were not trained on."""
    known = table[list(PROPERTIES)].notna().to_numpy().T
    distances = predictor.distances(reading)[table["molecule"]]
    predictor.nearest_, predictor.farthest_ = np.transpose(
        [np.quantile(distances[rows, n], _USUAL_DISTANCES) for n, rows in enumerate(known)]
    )
    doubts = predictor.doubts(reading, *_conditions(table))
    errors = np.abs(_errors(predictor, reading, table))
    predictor.doubt_weights_ = np.array(
        [_weights(doubts[rows, n], errors[rows, n]) for n, rows in enumerate(known)]
    )
    spread = (doubts * predictor.doubt_weights_).sum(axis=2)
    predictor.quantiles_ = {}
    for variant in (predictor.using(*setting) for setting in SETTINGS):
        scores = np.abs(_errors(variant, reading, table)) / spread
        predictor.quantiles_[variant.setting] = np.array(
            [conformal_quantile(scores[rows, n]) for n, rows in enumerate(known)]
        )


def score(predictor: PropertyPredictor, reading: Reading, table: pd.DataFrame) -> pd.DataFrame:
    """Return errors and coverage for all molecules, amines, large ones and novel ones, by head.

    These molecules calibrated the intervals, so each is covered by one made without its fold.
    """
    doubts, fold = predictor.doubts(reading, *_conditions(table)), fixed_folds(table["skeleton"], 7)
    in_domain = predictor.estimate(reading, *_conditions(table)).in_domain
    subsets = {
        "all": np.full(len(table), True),
        "amines": np.array([bool(amines(parse(smiles))) for smiles in table["smiles"]]),
        "large": reading.molecules.rows.graphs.sizes[table["molecule"]] >= _LARGE,
    }
    lines = []
    for variant in (predictor.using(*setting) for setting in SETTINGS):
        errors = np.abs(_errors(variant, reading, table))
        for n, target in enumerate(PROPERTIES):
            known, half_widths = table[target].notna().to_numpy(), np.zeros(len(table))
            for number in np.unique(fold):
                fit = known & (fold != number)
                spread = doubts[:, n] @ _weights(doubts[fit, n], errors[fit, n])
                quantile = conformal_quantile(errors[fit, n] / spread[fit])
                half_widths[fold == number] = quantile * spread[fold == number]
            subsets["novel"] = doubts[:, n, 0] >= np.quantile(doubts[known, n, 0], 0.9)
            lines += [
                {
                    "head": variant.setting,
                    "target": target,
                    "subset": name,
                    "molecules": table.loc[rows, "molecule"].nunique(),
                    "mae": errors[rows, n].mean(),
                    "rmse": np.sqrt(np.mean(errors[rows, n] ** 2)),
                    "coverage": np.mean(errors[rows, n] <= half_widths[rows]),
                    "half_width": np.median(half_widths[rows]),
                    "in_domain": in_domain[rows, n].mean(),
                }
                for name, subset in subsets.items()
                if (rows := known & subset).any()
            ]
    return pd.DataFrame(lines)


def _conditions(table: pd.DataFrame) -> tuple[NDArray, NDArray]:
    return table["molecule"].to_numpy(copy=True), table[TEMPERATURE].to_numpy()


def _errors(predictor: PropertyPredictor, reading: Reading, table: pd.DataFrame) -> NDArray:
    return predictor.values(reading, *_conditions(table)) - table[list(PROPERTIES)].to_numpy()


def _weights(doubts: NDArray, errors: NDArray) -> NDArray:
    """Fit in units of each column's mean: a degree and a log unit differ a hundredfold."""
    usual = doubts.mean(axis=0).clip(min=1e-6)
    return doubt_weights(doubts / usual, errors / errors.mean()) / usual * errors.mean()
