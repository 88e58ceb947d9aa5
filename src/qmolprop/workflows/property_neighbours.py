"""The columns of `qmolprop predict --neighbours`: the most similar measured molecules."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop import __version__, progress
from qmolprop.chem.molecules import parse
from qmolprop.datasets.downloads import cache_dir
from qmolprop.datasets.registry import DATASETS
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.properties.corpus import as_reported, property_corpus
from qmolprop.pretrained.properties.predictor import Queries, kind_of, shipped_property_predictor
from qmolprop.storage.cache import cached
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.tables.rows import Rows
from qmolprop.uncertainty.neighbours import nearest

_MOLECULES_PER_JOB = 2000


class Measurements(NamedTuple):
    """One property's lines of the corpus, and its measured molecules with their components."""

    table: pd.DataFrame
    molecules: NDArray[np.int64]
    points: NDArray[np.float16]


def neighbour_columns(
    rows: Rows, queries: Queries | None, results: dict[str, Any], count: int
) -> dict[str, Any]:
    """Return each neighbour's molecule, value, source and distance, for each property in `results`.

    Of a curve, the value is the one nearest in temperature.
    """
    model = shipped_property_predictor()
    columns: dict[str, Any] = {}
    kelvin, credits = rows.numbers[TEMPERATURE.name], {n: d.credit for n, d in DATASETS.items()}
    for p in model.calibrated:
        known, lines = measurements()[p.name], np.flatnonzero(~np.isnan(results[f"{p.name}_pred"]))
        places, distances = np.empty((0, count), dtype=np.int64), np.empty((0, count))
        if queries and len(lines):
            points = model.project(queries.embedding, kind_of(p))[rows.molecule_numbers[lines]]
            places, distances = nearest(points, known.points, count)
        for rank in range(count):
            asked = {"molecule": known.molecules[places[:, rank]], "distance": distances[:, rank]}
            found = _nearest_in_temperature(pd.DataFrame(asked, lines), kelvin[lines], known.table)
            found = found.reindex(range(len(kelvin)))
            shown = {"molecule": found["smiles"], "value": found["value"]}
            if TEMPERATURE.name in p.limits:
                shown[TEMPERATURE.name] = found[TEMPERATURE.name]
            shown |= {"source": found["dataset"].map(credits), "distance": found["distance"]}
            columns |= {f"{p.name}_neighbour{rank + 1}_{part}": x for part, x in shown.items()}
    return columns


@cache
def measurements() -> dict[str, Measurements]:
    """Return the tables that the shipped model learnt from, downloaded and embedded only once."""
    model = shipped_property_predictor()

    def build() -> dict[str, Any]:
        corpus = as_reported(property_corpus(model.properties))
        smiles = corpus["smiles"].unique().tolist()
        starts = range(0, len(smiles), _MOLECULES_PER_JOB)
        jobs = [partial(_components, smiles[at : at + _MOLECULES_PER_JOB]) for at in starts]
        parts = progress.track(run_jobs(jobs, batch_size=1), "Indexing the tables", len(jobs))
        kept = ["molecule", "smiles", "target", TEMPERATURE.name, "value", "dataset"]
        return {"table": corpus[kept], "points": np.concatenate(list(parts), axis=1)}

    stored = cached(cache_dir() / "neighbours", (__version__, model), build)
    found = {}
    for p in model.calibrated:
        table = stored["table"][stored["table"]["target"] == p.name]
        molecules = table["molecule"].unique()
        points = stored["points"][kind_of(p), molecules]
        found[p.name] = Measurements(table.sort_values(TEMPERATURE.name), molecules, points)
    return found


def _components(smiles: list[str]) -> NDArray[np.float16]:
    """Return `(kinds, molecules, components)`. The kind -1 is the last."""
    model = shipped_property_predictor()
    embedding = model.embed(map(parse, smiles))
    return np.array([model.project(embedding, kind) for kind in (0, 1, -1)], dtype=np.float16)


def _nearest_in_temperature(
    asked: pd.DataFrame, temperature_K: NDArray, table: pd.DataFrame
) -> pd.DataFrame:
    ordered = asked.assign(asked_K=temperature_K).sort_values("asked_K")
    found = pd.merge_asof(
        ordered,
        table,
        left_on="asked_K",
        right_on=TEMPERATURE.name,
        by="molecule",
        direction="nearest",
    )
    return found.set_axis(ordered.index)
