"""The computed bonds that the encoder finds most like a given one."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop import progress
from qmolprop.datasets.bonds import load_bonds
from qmolprop.datasets.downloads import cache_dir
from qmolprop.features.graph_rows import graph_rows
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.bonds.model import shipped_bond_model
from qmolprop.storage.cache import cached
from qmolprop.uncertainty.neighbours import nearest

_BONDS_PER_JOB = 20_000


@dataclass(frozen=True)
class ComputedBonds:
    """The bond table's `smiles`, `bond_index`, `bond_type` and `bde`, and their components."""

    table: pd.DataFrame
    points: NDArray[np.float16]

    def most_like(
        self, points: NDArray, bond_types: NDArray, count: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return `(bonds, count)` rows of the table and their distances, the nearest first.

        A neighbour has the bond's own type. Where the table has too few, the rest are -1 and NaN.
        """
        rows, distances = np.full((len(points), count), -1), np.full((len(points), count), np.nan)
        for bond_type in set(bond_types):
            asked = bond_types == bond_type
            known = np.flatnonzero(self.table["bond_type"] == bond_type)
            if n_found := min(count, len(known)):
                found, distances[asked, :n_found] = nearest(
                    points[asked], self.points[known], n_found
                )
                rows[asked, :n_found] = known[found]
        return rows, distances / np.sqrt(points.shape[1])


@cache
def computed_bonds() -> ComputedBonds:
    """Return the bond table, downloaded and embedded once and then cached."""
    table = load_bonds().table[["smiles", "bond_index", "bond_type", "bde"]].reset_index(drop=True)
    model = shipped_bond_model()

    def embed_all() -> NDArray[np.float16]:
        starts = range(0, len(table), _BONDS_PER_JOB)
        jobs = (partial(_components, table[start : start + _BONDS_PER_JOB]) for start in starts)
        parts = run_jobs(jobs, -1 if len(starts) > 1 else 1, batch_size=1)
        return np.vstack(list(progress.track(parts, "Indexing the bond table", len(starts))))

    content = pd.util.hash_pandas_object(table).to_numpy()
    inputs = content, model.encoder.checksum, model.readout.network_
    points = cached(cache_dir() / "neighbours", inputs, embed_all)
    # Many molecules come with a stereoisomer of the same energy, which would tell nothing new.
    flat = table.assign(smiles=table["smiles"].str.replace("@", ""), bde=table["bde"].round())
    is_new = ~flat.duplicated().to_numpy()
    return ComputedBonds(table[is_new].reset_index(drop=True), points[is_new])


def _components(table: pd.DataFrame) -> NDArray[np.float16]:
    model = shipped_bond_model()
    return model.readout.components(model.encoder.embed(graph_rows(table))).astype(np.float16)
