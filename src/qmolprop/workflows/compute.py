"""`qmolprop compute`."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qmolprop import progress
from qmolprop.abinitio import species
from qmolprop.abinitio.engines import HARTREE_KCAL_MOL
from qmolprop.abinitio.species import MAX_HEAVY_ATOMS, Level
from qmolprop.datasets.downloads import cache_dir
from qmolprop.parallel import run_jobs
from qmolprop.tables import columns
from qmolprop.tables.streaming import check_no_errors
from qmolprop.workflows.bond_lists import list_bonds

_SPECIES = ["molecule", "fragment1", "fragment2"]


def compute_bde(
    smiles: str | Iterable[str] | pd.DataFrame,
    *,
    method: str = "dft",
    functional: str = Level.functional,
    basis: str = Level.basis,
    cache: str | Path | None = None,
    smiles_column: str | None = None,
    strict: bool = False,
    announce: Callable[[int, float], None] | None = None,
) -> pd.DataFrame:
    """Compute BDE = H(A) + H(B) - H(parent) at 298 K, in kcal/mol, by `xtb`, `dft` or `ccsd(t)`.

    Molecules give all their distinct bonds; a table with a `bond_index` column gives those bonds.
    A bond whose calculation fails gets the reason in `error`. Species are kept in `cache`, so a
    repeated call resumes, and they run as jobs of the active `joblib.parallel_config`. Before any
    starts, `announce` gets their number and their estimated seconds on one core.
    """
    level = Level(method.lower(), functional.lower(), basis.lower())
    level.check()
    folder = Path(cache).resolve() if cache else cache_dir() / "species"
    listed = list_bonds(columns.as_table(smiles), smiles_column)
    bonds, limit = listed.table, MAX_HEAVY_ATOMS[level.method]
    too_large = np.array([*(mol.GetNumHeavyAtoms() > limit for mol in listed.mols), False])
    reason = f"{level.method} takes up to {limit} heavy atoms"
    errors = np.where(too_large[listed.molecule], reason, bonds["error"]).astype(object)

    if strict:
        check_no_errors(bonds.assign(error=errors))
    wanted = np.flatnonzero(errors == "")
    reactions = [list(map(species.canonical, row)) for row in bonds[_SPECIES].to_numpy()[wanted]]
    records = _records({name for names in reactions for name in names}, level, folder, announce)
    energies = np.full(len(bonds), np.nan)
    for row, names in zip(wanted, reactions, strict=True):
        parts = [records[name] for name in names]
        failed = {p["smiles"]: f"{p['smiles']}: {p['error']}" for p in parts if p["error"]}
        errors[row] = "; ".join(failed.values())
        if not failed:
            parent, *radicals = (part["energy"] + part["thermal"] for part in parts)
            energies[row] = (sum(radicals) - parent) * HARTREE_KCAL_MOL
    if strict:
        check_no_errors(bonds.assign(error=errors))
    return listed.with_results({"bde": energies, "level": str(level), "error": errors})


def _records(
    names: set[str], level: Level, folder: Path, announce: Callable[[int, float], None] | None
) -> dict[str, dict]:
    costs = {
        name: species.estimated_seconds(name, level)
        for name in sorted(names)
        if not species.cache_path(name, level, folder).exists()
    }
    if announce:
        announce(len(costs), sum(costs.values()))
    order = sorted(costs, key=costs.__getitem__, reverse=True)  # no long job is left for last
    jobs = (partial(species.species_record, name, level, folder) for name in order)
    done = progress.track(run_jobs(jobs, batch_size=1), f"Species at {level}", len(order))
    found = dict(zip(order, done, strict=True))
    return {name: found.get(name) or species.species_record(name, level, folder) for name in names}
