"""`qmolprop compute`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qmolprop import progress
from qmolprop.abinitio import species
from qmolprop.abinitio.species import MAX_HEAVY_ATOMS, Level, Species
from qmolprop.datasets.downloads import cache_dir
from qmolprop.files import check_outputs
from qmolprop.parallel import run_jobs
from qmolprop.tables.sources import Molecules, as_source
from qmolprop.tables.streaming import check_no_errors
from qmolprop.units import HARTREE_KCAL_MOL
from qmolprop.workflows.bond_lists import bond_pipeline, bond_results


def compute_bde(
    smiles: Molecules,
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
    check_outputs([folder / "species"])
    source = as_source(smiles)
    pipeline = bond_pipeline(source, smiles_column)
    rows, limit = pipeline(source.whole()), MAX_HEAVY_ATOMS[level.method]
    reactions = {}  # line -> the parent and its radicals
    for line, row in enumerate(rows.lines):
        if row.molecule and row.molecule.mol.GetNumHeavyAtoms() > limit:
            row.error = f"{level.method} takes up to {limit} heavy atoms"
        elif row.molecule and row.bond:
            written = row.molecule.smiles, *row.molecule.bonds.radicals(row.bond)
            reactions[line] = [species.canonical(name) for name in written]
    if strict:
        check_no_errors(bond_results(pipeline, rows, {}))
    found = _compute_all(
        {name for names in reactions.values() for name in names}, level, folder, announce
    )
    energies = np.full(len(rows.lines), np.nan)
    for line, names in reactions.items():
        failures = [
            f"{name}: {found[name].error}" for name in dict.fromkeys(names) if found[name].error
        ]
        rows.lines[line].error = "; ".join(failures)
        if not failures:
            parent, *radicals = (found[name].enthalpy for name in names)
            energies[line] = (sum(radicals) - parent) * HARTREE_KCAL_MOL
    table = bond_results(pipeline, rows, {"bde": energies, "level": str(level)})
    if strict:
        check_no_errors(table)
    return table


def _compute_all(
    names: set[str], level: Level, folder: Path, announce: Callable[[int, float], None] | None
) -> dict[str, Species]:
    found = {name: done for name in names if (done := species.cached_species(name, level, folder))}
    costs = {name: species.estimated_seconds(name, level) for name in sorted(names - set(found))}
    if announce:
        announce(len(costs), sum(costs.values()))
    order = sorted(costs, key=costs.__getitem__, reverse=True)  # no long job is left for last
    jobs = (partial(species.compute_species, name, level, folder) for name in order)
    computed = progress.track(run_jobs(jobs, batch_size=1), f"Species at {level}", len(order))
    return found | dict(zip(order, computed, strict=True))
