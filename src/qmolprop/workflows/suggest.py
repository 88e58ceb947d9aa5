"""`qmolprop suggest`."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.chem.molecules import parse
from qmolprop.errors import InputError, check_choice
from qmolprop.tables import columns
from qmolprop.tables.streaming import check_no_errors, map_table
from qmolprop.uncertainty.acquisition import STRATEGIES, choose
from qmolprop.workflows.bde import CHUNK_ROWS
from qmolprop.workflows.bond_lists import list_bonds

MAX_POOL = 200_000
MAX_SUGGESTIONS = 10_000


def suggest(
    pool: str | Iterable[str] | pd.DataFrame,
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
    given = columns.as_table(pool)
    if len(given) > MAX_POOL or not 1 <= n <= MAX_SUGGESTIONS:
        raise InputError(f"The limits are {MAX_POOL:,} rows and {MAX_SUGGESTIONS:,} suggestions.")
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
    work = partial(_assess, smiles_column=smiles_column, level=level)
    tables, points = zip(*map_table(work, given, CHUNK_ROWS, n_jobs), strict=True)
    return pd.concat(tables), np.vstack(points)


def _assess(given: pd.DataFrame, smiles_column: str | None, level: str) -> tuple:
    """Return the bonds with their predictions, and their embedding's leading components."""
    from qmolprop.pretrained.bonds.levels import shipped_level
    from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor

    model, predictor = shipped_bond_predictor(), shipped_level(level)
    bonds, whitening = list_bonds(given, smiles_column), model.network_.whitening.numpy()
    # The last place holds what a row with an error gets.
    values = np.full((len(bonds.distinct) + 1, 2), np.nan)
    points = np.zeros((len(values), whitening.shape[1]), dtype=np.float32)
    if bonds.distinct:
        energies, half_widths, _, embedding = predictor.estimate(*bonds.graph_rows())
        values[:-1] = np.column_stack([energies[:, 0], half_widths[:, 0]])
        points[:-1] = embedding @ whitening
    parents = [*(Chem.MolToSmiles(parse(Chem.MolToSmiles(mol))) for mol in bonds.mols), ""]
    parts = zip(bonds.molecule, bonds.table["fragment1"], bonds.table["fragment2"], strict=True)
    results = dict(zip(("bde_pred", "uncertainty"), values[bonds.place].T, strict=True))
    reactions = [f"{parents[molecule]}>>{first}.{second}" for molecule, first, second in parts]
    return bonds.with_results(results | {"reaction": reactions}), points[bonds.place]
