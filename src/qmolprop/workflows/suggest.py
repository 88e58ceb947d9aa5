"""`qmolprop suggest`."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.errors import InputError, check_choice
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.sources import Molecules, TableInMemory, TableSource, as_source
from qmolprop.tables.streaming import check_no_errors, map_chunks
from qmolprop.uncertainty.acquisition import STRATEGIES, choose
from qmolprop.workflows.bond_lists import bond_pipeline, bond_results

MAX_POOL = 200_000
MAX_SUGGESTIONS = 10_000


def suggest(
    pool: Molecules | TableSource,
    n: int = 20,
    *,
    strategy: str = "both",
    known: pd.DataFrame | None = None,
    level: str = "dft",
    smiles_column: str | None = None,
    strict: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return the `n` bonds most worth computing, in that order, as `compute_bde` takes them.

    The pool is molecules, or bonds if it has a `bond_index` column. `uncertainty` is the half-width
    of the interval at `level`, and `diversity` the distance in the bond model's embedding from the
    bonds chosen so far and those `known`, such as earlier results. Unusable rows of the pool are in
    the result's `attrs["unusable"]`.
    """
    check_choice("strategy", strategy, STRATEGIES)
    if not 1 <= n <= MAX_SUGGESTIONS:
        raise InputError(f"Ask for 1 to {MAX_SUGGESTIONS:,} suggestions.")
    given = as_source(pool).whole(MAX_POOL, "A pool")
    table, points = _assessed(given, smiles_column, level, n_jobs)
    if strict:
        check_no_errors(table)
    usable, done = table["error"] == "", None
    fresh = ~table["reaction"].duplicated()
    if known is not None:
        labelled, done = _assessed(known, None, level, n_jobs)
        fresh &= ~table["reaction"].isin(labelled["reaction"])
        done = done[labelled["error"] == ""]
    if not usable.any():
        raise InputError(f"The pool has no usable row. {'; '.join(table['error'].unique()[:3])}")
    rows = np.flatnonzero(usable & fresh)
    if len(rows):
        rows = rows[choose(points[rows], table["uncertainty"].to_numpy()[rows], n, strategy, done)]
    result = table.iloc[rows].drop(columns=["reaction", "error"]).reset_index(drop=True)
    result.attrs["unusable"] = table.loc[~usable, "error"].to_dict()
    return result


def _assessed(
    given: pd.DataFrame, smiles_column: str | None, level: str, n_jobs: int | None
) -> tuple[pd.DataFrame, NDArray]:
    source = TableInMemory(given)
    work = partial(_assess, bond_pipeline(source, smiles_column), level)
    tables, points = zip(*map_chunks(work, source, n_jobs), strict=True)
    return pd.concat(tables), np.vstack(points)


def _assess(pipeline: RowPipeline, level: str, chunk: pd.DataFrame) -> tuple[pd.DataFrame, NDArray]:
    """Return the bonds with their predictions, and their embedding's leading components."""
    from qmolprop.features.graph_rows import distinct_bond_rows
    from qmolprop.pretrained.bonds.model import shipped_bond_model
    from qmolprop.pretrained.bonds.readout import N_COMPONENTS

    rows, model = pipeline(chunk), shipped_bond_model(level)
    embedding = model.encoder.embed(distinct_bond_rows(rows.molecules)) if rows.molecules else None
    estimate = model.estimate_embedded(embedding)["bde"].take(rows.bond_numbers)
    points = np.zeros((len(rows.lines), N_COMPONENTS), np.float32)
    if embedding is not None:
        points = model.readout.components(embedding)[rows.bond_numbers]
    reactions = [
        row.molecule.bonds.reaction(row.bond) if row.molecule and row.bond else ""
        for row in rows.lines
    ]
    results = {
        "bde_pred": estimate.values,
        "uncertainty": estimate.half_widths,
        "in_domain": estimate.in_domain,
        "reaction": reactions,
    }
    more = {"level": [level] * len(reactions), "domain_reason": estimate.flags}
    return bond_results(pipeline, rows, results, more), points
