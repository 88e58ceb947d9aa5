"""The shipped bond model's intervals, and the scores on its model card."""

import numpy as np
import pandas as pd

from qmolprop.datasets.splits import coverage_folds
from qmolprop.features.crowding import nearby_branches
from qmolprop.features.graph_rows import graph_rows
from qmolprop.features.graphs import ELEMENTS
from qmolprop.pretrained.bonds.model import BondModel
from qmolprop.pretrained.bonds.readout import GROUPS
from qmolprop.pretrained.encoder import TARGETS
from qmolprop.pretrained.heads import DEFAULT_HEAD, HEADS, Head
from qmolprop.uncertainty.intervals import ScaledInterval, cross_fitted_half_widths

_SIZES = {"1 to 6": 6, "7 to 8": 8, "9 to 10": 10, "11 to 16": 16, "17 or more": np.inf}
_BRANCHES = {"up to 7": 7, "8 to 10": 10, "11 or more": np.inf}
_COVERAGE = {"bde": "coverage", "bdfe": "bdfe_coverage"}
_N_GROUPS = len(GROUPS)


def calibrate(model: BondModel, table: pd.DataFrame) -> None:
    """Set the intervals of every head from bonds that were not trained on."""
    readout, embedding = model.readout, model.encoder.embed(graph_rows(table))
    features, group = readout.uncertainty_features(embedding)
    readout.intervals_ = {
        head.name: {
            target: ScaledInterval.fit(
                np.abs(values - table[target].to_numpy()), features, group, _N_GROUPS
            )
            for target, values in readout.energies(embedding, head).items()
        }
        for head in HEADS
    }


def score(model: BondModel, table: pd.DataFrame) -> pd.DataFrame:
    """Return errors and coverage by set, bond type, element, size and head.

    A bond that calibrated the intervals is judged by an interval made without its molecule.
    """
    rows = graph_rows(table)
    embedding, is_test = model.encoder.embed(rows), (table["part"] == "test").to_numpy()

    def outcomes(head: Head) -> pd.DataFrame:
        estimates = model.estimate_embedded(embedding, head)
        errors = {t: np.abs(estimates[t].values - table[t].to_numpy()) for t in TARGETS}
        found = {f"{t}_mae": errors[t] for t in TARGETS}
        found |= {_COVERAGE[t]: errors[t] <= estimates[t].half_widths for t in TARGETS}
        bde = estimates["bde"]
        return pd.DataFrame(found | {"half_width": bde.half_widths, "in_domain": bde.in_domain})

    found, used = outcomes(DEFAULT_HEAD), ~is_test
    features, group = model.readout.uncertainty_features(embedding)
    folds = coverage_folds(table["skeleton"])[used]
    for target in TARGETS:
        errors = found[f"{target}_mae"].to_numpy()[used]
        half_widths = cross_fitted_half_widths(
            errors, features[used], folds, group[used], _N_GROUPS
        )
        found.loc[used, _COVERAGE[target]] = errors <= half_widths
    sizes = pd.cut(rows.sizes, [0, *_SIZES.values()], labels=list(_SIZES))
    has_dft, types = table["has_dft"].to_numpy(), table["bond_type"].to_numpy()
    unseen = has_dft & (table["part"] != "valid").to_numpy()
    is_rare = ~has_dft & (group == GROUPS.index("rare"))
    is_crowded = ~has_dft & (group == GROUPS.index("crowded"))
    branches = pd.cut(nearby_branches(rows), [-1, *_BRANCHES.values()], labels=list(_BRANCHES))
    sets = np.where(has_dft, table["source"] + ", " + table["part"], np.array(GROUPS)[group])
    is_table_test = is_test & (table["source"] == "bond table").to_numpy()
    tables = {
        "set": summarise_by(found, sets),
        "rare bond type": summarise_by(found[is_rare], types[is_rare]),
        "crowded, branches": summarise_by(found[is_crowded], branches[is_crowded]),
        "bond type": summarise_by(found[unseen], types[unseen]),
        "heavy atoms": summarise_by(found[unseen], sizes[unseen]),
        "element": pd.concat(
            summarise_by(found[has], np.full(has.sum(), symbol))
            for symbol in ELEMENTS
            if (has := unseen & (rows.count_atoms(rows.graphs.is_element(symbol)) > 0)).any()
        ),
        "head": pd.concat(
            summarise_by(outcomes(head)[is_table_test], np.full(is_table_test.sum(), head.name))
            for head in HEADS
        ),
    }
    return pd.concat(tables, names=["by", "subset"]).reset_index()


def summarise_by(outcomes: pd.DataFrame, subsets: object) -> pd.DataFrame:
    """Return the number of bonds in each subset, and their mean outcomes."""
    grouped = outcomes.groupby(subsets, observed=True)
    return grouped.size().to_frame("bonds").join(grouped.mean())
