"""The property model's domains and intervals, and the scores on its model card."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import least_squares

from qmolprop.chem.amines import amines
from qmolprop.chem.molecules import parse
from qmolprop.datasets.splits import coverage_folds
from qmolprop.pretrained.heads import DEFAULT_HEAD, HEADS, Head
from qmolprop.pretrained.properties.corpus import thinned
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding
from qmolprop.pretrained.properties.network import BASE
from qmolprop.pretrained.properties.predictor import (
    DISTANCE,
    SPACES,
    PropertyPredictor,
    Queries,
    Values,
    kind_of,
    skeleton_hashes,
)
from qmolprop.pretrained.properties.protonation import Repulsion
from qmolprop.pretrained.properties.table import SECOND_PROTON
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.intervals import ScaledInterval
from qmolprop.uncertainty.neighbours import principal_projection

_COMPONENTS = 24
_WHITENING = 0.5  # with none, the predicted values themselves would be all that counts
_LEAST_DISTANCE, _FARTHEST_IN_DOMAIN, _NOVEL = 0.33, 0.98, 0.9  # quantiles of held-out distances
_LARGE = 20  # heavy atoms
_CALIBRATING_POINTS = 3  # of one curve, so that a few molecules do not decide
_USUAL_PKA_ERROR = 0.3


def fit_repulsion(
    model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame
) -> None:
    """Fit the constants that give a second pKa from the sites' first ones."""
    measured = table[
        table["target"].isin([p.name for p in model.properties if p.law == SECOND_PROTON])
    ]
    bases, pkas = embedding.parts[BASE], model.site_pkas(model.outputs(embedding), BASE)
    first, own = bases.combined(pkas), np.isin(bases.rows.graph, measured["molecule"])

    def errors(constants: NDArray) -> NDArray:
        second = (
            Repulsion(*constants)
            .second_pkas(bases.rows[own], pkas[np.flatnonzero(own)], first)
            .numpy()
        )
        return np.nan_to_num(second[measured["molecule"]] - measured["value"].to_numpy())

    fit = least_squares(
        errors, astuple(Repulsion()), bounds=(0, 20), loss="soft_l1", f_scale=_USUAL_PKA_ERROR
    )
    model.repulsion_ = Repulsion(*fit.x.round(3).tolist())


def describe_training_data(
    model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame
) -> None:
    """Store what the measured molecules are like. Calibrated ranges stay as they are."""
    measured = table.groupby("target")["molecule"].unique()
    model.seen_ = np.unique(
        skeleton_hashes(pd.concat([table["skeleton"], table["given_skeleton"]]))
    )
    model.projections_, model.known_ = {}, {}
    for kind, part in embedding.parts.items():
        own = [p for p in model.calibrated if kind_of(p) == kind]
        molecules = np.unique(np.concatenate([measured[p.name] for p in own]))
        vectors = part.by_molecule(part.vectors).numpy()[molecules]
        model.projections_[SPACES[kind]] = principal_projection(vectors, _COMPONENTS, _WHITENING)
        points = model.project(embedding, kind).astype(np.float16)
        for p in own:
            model.known_[p.name] = points[measured[p.name]]
            ranges = model.domains_[p.name].ranges if p.name in model.domains_ else p.limits
            domain = Domain.of(embedding.molecules[measured[p.name]])
            model.domains_[p.name] = replace(domain, ranges=ranges)


def calibrate(model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame) -> None:
    """Set the distances in domain and every head's intervals, from molecules not trained on."""
    table = thinned(table, _CALIBRATING_POINTS)
    queries = _queries(embedding, table)
    distances, model.least_distances_ = model.distances(queries), {}
    for name, own in _errors(model, queries, DEFAULT_HEAD, table).items():
        known = distances[name][~np.isnan(own)]
        least, farthest = np.quantile(known, [_LEAST_DISTANCE, _FARTHEST_IN_DOMAIN])
        ranges = model.domains_[name].ranges | {DISTANCE: (0.0, float(farthest))}
        model.least_distances_[name] = float(least)
        model.domains_[name] = replace(model.domains_[name], ranges=ranges)
    features = model.uncertainty_features(queries, distances)
    model.intervals_ = {
        head.name: {
            name: _interval(errors, features[name])
            for name, errors in _errors(model, queries, head, table).items()
        }
        for head in HEADS
    }


def score(
    model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame
) -> pd.DataFrame:
    """Return errors and coverage by head: for all, amines, large, novel, and each data set.

    These molecules calibrated the intervals, so each is judged by an interval made without it.
    """
    queries, folds = _queries(embedding, table), coverage_folds(table["skeleton"])
    distances, estimates = model.distances(queries), model.estimate(queries)
    features = model.uncertainty_features(queries, distances)
    calibrates = table.index.isin(thinned(table, _CALIBRATING_POINTS).index)
    is_amine = {smiles: bool(amines(parse(smiles))) for smiles in table["smiles"].unique()}
    subsets = {
        "all": calibrates,
        "amines": calibrates & table["smiles"].map(is_amine).to_numpy(),
        "large": calibrates & (embedding.molecules.sizes[queries.molecule] >= _LARGE),
        "novel": calibrates,
        **{name: (table["dataset"] == name).to_numpy() for name in table["dataset"].unique()},
    }
    lines = []
    for head in HEADS:
        for name, errors in _errors(model, queries, head, table).items():
            known, half_widths = ~np.isnan(errors), np.zeros(len(table))
            for fold in np.unique(folds):
                others = calibrates & (folds != fold)
                interval = _interval(errors[others], features[name][others])
                half_widths[folds == fold] = interval.half_widths(features[name][folds == fold])
            novel_from = np.quantile(distances[name][known & calibrates], _NOVEL)
            subsets["novel"] = calibrates & (distances[name] >= novel_from)
            lines += [
                {
                    "head": head.name,
                    "target": name,
                    "subset": label,
                    "molecules": table.loc[rows, "molecule"].nunique(),
                    "mae": errors[rows].mean(),
                    "rmse": np.sqrt(np.mean(errors[rows] ** 2)),
                    "coverage": np.mean(errors[rows] <= half_widths[rows]),
                    "half_width": np.median(half_widths[rows]),
                    "in_domain": estimates[name].in_domain[rows].mean(),
                }
                for label, subset in subsets.items()
                if (rows := known & subset).any()
            ]
    return pd.DataFrame(lines)


def _queries(embedding: MoleculeEmbedding, table: pd.DataFrame) -> Queries:
    return Queries(
        embedding, table["molecule"].to_numpy(copy=True), table[TEMPERATURE.name].to_numpy()
    )


def _errors(model: PropertyPredictor, queries: Queries, head: Head, table: pd.DataFrame) -> Values:
    """Return each property's absolute errors, which are NaN on the lines of other targets."""
    values = model.values(queries, head)
    return {
        p.name: np.abs(values[p.name] - table["value"].where(table["target"] == p.name).to_numpy())
        for p in model.calibrated
    }


def _interval(errors: NDArray, features: NDArray) -> ScaledInterval:
    known = ~np.isnan(errors)
    return ScaledInterval.fit(errors[known], features[known])
