"""The shipped bond model's intervals, and the scores on its model card."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.datasets.splits import fixed_folds
from qmolprop.features.graph_rows import graph_rows
from qmolprop.features.graphs import ELEMENTS
from qmolprop.pretrained.bonds.predictor import GROUPS, BondPredictor, groups
from qmolprop.pretrained.heads import SETTINGS
from qmolprop.uncertainty.intervals import conformal_quantile, doubt_weights

_SIZES = {"1 to 6": 6, "7 to 8": 8, "9 to 10": 10, "11 to 16": 16, "17 or more": np.inf}


def calibrate(predictor: BondPredictor, table: pd.DataFrame) -> None:
    """Set the intervals of every head and device from bonds that were not trained on."""
    rows, truth = graph_rows(table), table[["bde", "bdfe"]].to_numpy()
    predictor.quantiles_ = {}
    for head, noise in SETTINGS:
        variant = predictor.using(head, noise)
        energies, doubts, _ = variant.evaluate(rows)
        errors = np.abs(energies - truth)
        if head == "default":
            predictor.doubt_weights_ = doubt_weights(doubts, errors[:, 0])
        predictor.quantiles_[variant.setting] = _quantiles(
            errors, doubts @ predictor.doubt_weights_, groups(rows)
        )


def score(predictor: BondPredictor, table: pd.DataFrame) -> pd.DataFrame:
    """Return errors and coverage by set, bond type, element, size and head.

    Bonds that calibrated the intervals are covered by ones made without their molecule's fold.
    """
    rows, truth = graph_rows(table), table[["bde", "bdfe"]].to_numpy()
    is_test = (table["part"] == "test").to_numpy()
    sets = (table["source"] + ", " + table["part"]).to_numpy()

    def outcomes(model: BondPredictor) -> pd.DataFrame:
        energies, half_widths, in_domain, _ = model.estimate(rows, table["bond_type"].tolist())
        errors = np.abs(energies - truth)
        values = {"bde_mae": errors[:, 0], "bdfe_mae": errors[:, 1], "in_domain": in_domain}
        values |= {"coverage": errors[:, 0] <= half_widths[:, 0], "half_width": half_widths[:, 0]}
        return pd.DataFrame(values | {"bdfe_coverage": errors[:, 1] <= half_widths[:, 1]})

    found = outcomes(predictor)
    energies, doubts, _ = predictor.evaluate(rows)
    errors, group, fold = np.abs(energies - truth), groups(rows), fixed_folds(table["skeleton"], 7)
    for number in np.unique(fold):
        fit, held = ~is_test & (fold != number), ~is_test & (fold == number)
        spread = doubts @ doubt_weights(doubts[fit], errors[fit, 0])
        half_widths = spread[:, None] * _quantiles(errors[fit], spread[fit], group[fit])[group]
        found.loc[held, ["coverage", "bdfe_coverage"]] = (errors <= half_widths)[held]

    sizes = pd.cut(rows.graphs.sizes[rows.graph], [0, *_SIZES.values()], labels=list(_SIZES))
    unseen = (table["part"] != "valid").to_numpy()
    tables = {
        "set": _summary(found, sets),
        "bond type": _summary(found[unseen], table["bond_type"].to_numpy()[unseen]),
        "heavy atoms": _summary(found[unseen], sizes[unseen]),
        "element": pd.concat(
            _summary(found[has], np.full(has.sum(), symbol))
            for code, symbol in enumerate(ELEMENTS)
            if (has := unseen & (rows.count_atoms(rows.graphs.atoms[:, 0] == code) > 0)).any()
        ),
        "head": pd.concat(
            _summary(outcomes(variant)[is_test], np.full(is_test.sum(), variant.setting))
            for variant in (predictor.using(*setting) for setting in SETTINGS)
        ),
    }
    return pd.concat(tables, names=["by", "subset"]).reset_index()


def _summary(outcomes: pd.DataFrame, subsets: object) -> pd.DataFrame:
    grouped = outcomes.groupby(subsets, observed=True)
    return grouped.size().to_frame("bonds").join(grouped.mean())


def _quantiles(errors: NDArray, spread: NDArray, group: NDArray) -> NDArray:
    """Return `(GROUPS, 2)` quantiles. The groups with few bonds get at least the first one's."""
    scores = errors / spread[:, None]
    found = np.array(
        [[conformal_quantile(s) for s in scores[group == g].T] for g in range(len(GROUPS))]
    )
    return np.maximum(found, found[0])
