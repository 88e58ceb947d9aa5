"""`qmolprop rebuild --model bde-experiment`: how the estimate of a measurement is made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.svm import SVR

from qmolprop.datasets.bond_corpus import tested_skeletons
from qmolprop.datasets.measured_bonds import load_measured_bonds
from qmolprop.datasets.splits import fixed_folds
from qmolprop.features.bond_features import rich_features
from qmolprop.features.graph_rows import graph_rows
from qmolprop.pretrained.bonds.experiment import (
    ExperimentLevel,
    shift_terms,
    similarities,
    uncertainty_features,
)
from qmolprop.pretrained.bonds.levels import LevelCorrection
from qmolprop.pretrained.bonds.model import shipped_bond_model
from qmolprop.rebuild.bond_calibration import summarise_by
from qmolprop.rebuild.bond_levels import composite_enthalpies, is_held_out
from qmolprop.rebuild.g4 import EPOCHS, fit_correction, gaps_from_dft
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.intervals import ScaledInterval

_MIN_MEASURED = 20  # bonds of a type, for it to be calibrated
_COSTS = (3, 6, 12, 24)  # of an error, as support vector regression's C
_TOLERANCE_KCAL_MOL = 0.3
_TERM_WEIGHT = 0.05  # in the kernel, beside the similarities
_MEAN_DISTANCE = 1.5  # between measured bonds, in each view
_LEAST_SPREAD = 0.3  # so that a rare feature does not decide
_SIZES = {"1 to 6": 6, "7 to 10": 10, "11 to 20": 20, "21 or more": np.inf}


def rebuild_experiment_level(
    folder: Path,
    files: Sequence[Path],
    *,
    epochs: int = EPOCHS,
    device: str = "cpu",
    seed: int = 0,
) -> pd.DataFrame:
    """Fit to the G4 and BSE49 `files`, calibrate on iBonD, and write `folder/bde-experiment`.

    Return the scores. Those on iBonD are from five folds by molecule, each calibrated without it.
    """
    computed = composite_enthalpies(files, folder / "checkpoints", seed)
    correction = fit_correction(computed, epochs=epochs, device=device, seed=seed)
    # iBonD calibrates large molecules too, so size alone is no reason to cap a correction.
    sizes = shipped_bond_model().readout.domain_.heavy_atoms
    correction.domain_ = replace(correction.domain_, heavy_atoms=sizes)
    measured = load_measured_bonds().table.reset_index(drop=True)
    may_train = ~measured["skeleton"].isin(tested_skeletons())
    model = _calibrate(correction, measured[may_train])
    save(model, folder / "bde-experiment", overwrite=True)

    folds = fixed_folds(measured["skeleton"])
    by_fold = (
        _outcomes(
            _calibrate(correction, measured[may_train & (folds != fold)]), measured[folds == fold]
        )
        for fold in np.unique(folds)
    )
    found = pd.concat(by_fold).sort_index()
    by_size = pd.cut(graph_rows(measured).sizes, [0, *_SIZES.values()], labels=list(_SIZES))
    held_out = computed[is_held_out(computed)]
    tables = {
        "iBonD": summarise_by(found, np.full(len(found), "all")),
        "iBonD, bond type": summarise_by(found, measured["bond_type"].to_numpy()),
        "iBonD, heavy atoms": summarise_by(found, by_size),
        "computed, held out": summarise_by(_outcomes(model, held_out), held_out["source"]),
    }
    scores = pd.concat(tables, names=["by", "subset"]).reset_index()
    write_csv(scores, folder / "experiment-scores.csv")
    return scores


def _calibrate(correction: LevelCorrection, measured: pd.DataFrame) -> ExperimentLevel:
    """Fit the shift robustly, as some measurements are far off. Inner folds choose their cost."""
    model, readout = ExperimentLevel(correction), shipped_bond_model().readout
    counts = measured["bond_type"].value_counts()
    model.measured_types_ = sorted(counts.index[counts >= _MIN_MEASURED])
    measured = measured[measured["bond_type"].isin(model.measured_types_)]
    embedding, dft, _ = gaps_from_dft(measured)
    computed = correction.correct(embedding, dft)["bde"]
    terms = shift_terms(embedding, dft["bde"], computed)
    gaps = measured["bde"].to_numpy() - computed.values
    model.projection_ = readout.network_.whitening.numpy()
    model.rich_scales_ = 1 / (rich_features(embedding.rows).std(axis=0) + _LEAST_SPREAD)
    of_network, of_rich = (_MEAN_DISTANCE / pdist(view).mean() for view in model.views(embedding))
    model.projection_ = model.projection_ * np.float32(of_network)
    model.rich_scales_ *= np.float32(of_rich)
    views = model.views(embedding)
    kernel = similarities(views, views) + _TERM_WEIGHT * terms @ terms.T

    folds = list(GroupKFold(5).split(kernel, groups=measured["skeleton"]))
    svr = SVR(kernel="precomputed", epsilon=_TOLERANCE_KCAL_MOL)
    search = GridSearchCV(svr, {"C": _COSTS}, scoring="neg_mean_absolute_error", cv=folds)
    svr = search.fit(kernel, gaps).best_estimator_
    model.known_, model.known_weights_ = [view[svr.support_] for view in views], svr.dual_coef_[0]
    model.term_weights_ = _TERM_WEIGHT * model.known_weights_ @ terms[svr.support_]
    model.term_weights_[-1] += svr.intercept_[0]
    unseen = cross_val_predict(svr, kernel, gaps, cv=folds)
    model.largest_shift_ = float(np.quantile(np.abs(unseen), 0.99))
    errors = np.abs(unseen - gaps)
    model.interval_ = ScaledInterval.fit(errors, uncertainty_features(dft["bde"]))
    return model


def _outcomes(model: ExperimentLevel, table: pd.DataFrame) -> pd.DataFrame:
    embedding, dft, gaps = gaps_from_dft(table)
    estimate = model.correct(embedding, dft)["bde"]
    errors = (table["bde"] - estimate.values).abs()
    return pd.DataFrame(
        {
            "dft_mae": np.abs(gaps),
            "mae": errors,
            "coverage": errors <= estimate.half_widths,
            "half_width": estimate.half_widths,
            "in_domain": estimate.in_domain,
        }
    )
