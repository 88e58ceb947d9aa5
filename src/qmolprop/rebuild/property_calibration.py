"""The property model's domains and intervals, and the scores on its model card."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qmolprop.chem.amines import amines
from qmolprop.chem.molecules import parse
from qmolprop.datasets.splits import coverage_folds
from qmolprop.pretrained.heads import HEADS, Head
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding
from qmolprop.pretrained.properties.predictor import DISTANCE, PropertyPredictor, Queries, Values
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.intervals import ScaledInterval, cross_fitted_half_widths
from qmolprop.uncertainty.neighbours import principal_projection

_COMPONENTS = 24
_WHITENING = 0.5  # with none, the predicted values themselves would be all that counts
_LEAST_DISTANCE, _FARTHEST_IN_DOMAIN, _NOVEL = 0.33, 0.98, 0.9  # quantiles of held-out distances
_LARGE = 20  # heavy atoms


def describe_training_data(
    model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame
) -> None:
    """Store what the measured molecules are like. Calibrated ranges stay as they are."""
    measured = {p.name: table["molecule"][table[p.name].notna()].unique() for p in model.properties}
    model.projections_ = {}
    for name in ("basicity", "physical"):
        own = [measured[p.name] for p in model.properties if model.ensemble_name(p) == name]
        vectors = getattr(embedding, name).vectors.numpy()[np.unique(np.concatenate(own))]
        model.projections_[name] = principal_projection(vectors, _COMPONENTS, _WHITENING)
    model.known_ = {
        p.name: model.project(embedding, p)[measured[p.name]].astype(np.float16)
        for p in model.properties
    }
    for p in model.properties:
        ranges = model.domains_[p.name].ranges if p.name in model.domains_ else p.limits
        model.domains_[p.name] = replace(
            Domain.of(embedding.molecules[measured[p.name]]), ranges=ranges
        )


def calibrate(model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame) -> None:
    """Set the distances in domain and every head's intervals, from molecules not trained on."""
    queries = _queries(embedding, table)
    known = {p.name: table[p.name].notna().to_numpy() for p in model.properties}
    distances, model.least_distances_ = model.distances(queries), {}
    for name, rows in known.items():
        least, farthest = np.quantile(distances[name][rows], [_LEAST_DISTANCE, _FARTHEST_IN_DOMAIN])
        ranges = model.domains_[name].ranges | {DISTANCE: (0.0, float(farthest))}
        model.least_distances_[name] = float(least)
        model.domains_[name] = replace(model.domains_[name], ranges=ranges)
    features = model.uncertainty_features(queries, distances)
    model.intervals_ = {
        head.name: {
            name: ScaledInterval.fit(errors[known[name]], features[name][known[name]])
            for name, errors in _errors(model, queries, head, table).items()
        }
        for head in HEADS
    }


def score(
    model: PropertyPredictor, embedding: MoleculeEmbedding, table: pd.DataFrame
) -> pd.DataFrame:
    """Return errors and coverage for all molecules, amines, large ones and novel ones, by head.

    These molecules calibrated the intervals, so each is judged by an interval made without it.
    """
    queries, folds = _queries(embedding, table), coverage_folds(table["skeleton"])
    distances, estimates = model.distances(queries), model.estimate(queries)
    features = model.uncertainty_features(queries, distances)
    subsets = {
        "all": np.full(len(table), True),
        "amines": np.array([bool(amines(parse(smiles))) for smiles in table["smiles"]]),
        "large": embedding.molecules.sizes[queries.molecule] >= _LARGE,
    }
    lines = []
    for head in HEADS:
        for name, errors in _errors(model, queries, head, table).items():
            known, half_widths = table[name].notna().to_numpy(), np.zeros(len(table))
            half_widths[known] = cross_fitted_half_widths(
                errors[known], features[name][known], folds[known]
            )
            subsets["novel"] = distances[name] >= np.quantile(distances[name][known], _NOVEL)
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
    values = model.values(queries, head)
    return {name: np.abs(column - table[name].to_numpy()) for name, column in values.items()}
