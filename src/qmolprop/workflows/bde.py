"""`qmolprop bde`."""

from functools import partial

import pandas as pd

from qmolprop.errors import InputError
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.sources import Molecules, TableSource, as_source
from qmolprop.tables.streaming import TableJob
from qmolprop.workflows.bond_lists import bond_pipeline, bond_results

MAX_DRAWN = 24


def predict_bde(
    smiles: Molecules,
    *,
    all_bonds: bool = False,
    level: str = "dft",
    head: str = "default",
    noise: str | None = None,
    smiles_column: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return the BDE and BDFE of each acyclic single bond, in kcal/mol, with 90% intervals.

    Equivalent bonds appear once unless `all_bonds` is set. A molecule that cannot be predicted gets
    one row, with the reason in `error`. `level="g4"` corrects the DFT values to the G4 level.
    `head="quantum"` reads the same embedding with a quantum head, under the `noise` of a named
    device. A table's other columns are passed through. Long inputs use `n_jobs` processes: by
    default one a core, up to four.
    """
    options: dict = {"all_bonds": all_bonds, "level": level, "head": head, "noise": noise}
    job = bde_job(as_source(smiles), smiles_column, **options)
    return pd.concat(job.results(n_jobs), ignore_index=True)


def bde_job(
    source: TableSource,
    smiles_column: str | None,
    *,
    all_bonds: bool,
    level: str,
    head: str,
    noise: str | None,
) -> TableJob:
    """Return the work of `predict_bde`, to be done piece by piece."""
    pipeline = bond_pipeline(source, smiles_column, "all" if all_bonds else "distinct")
    return TableJob(partial(_bond_table, pipeline, level, head, noise), source, "%.3f")


def draw(bonds: pd.DataFrame, kind: str) -> bytes:
    """Return one `svg` or `png` picture of the molecules in a table from `predict_bde`."""
    from qmolprop.chem.drawing import DrawnBond, draw_bond_energies

    molecules = bonds[bonds["error"] == ""].groupby("molecule", sort=False)
    if not 1 <= len(molecules) <= MAX_DRAWN:
        raise InputError(f"A drawing holds 1 to {MAX_DRAWN} predicted molecules.")
    shown = ["bond_index", "bde_pred", "in_domain"]
    drawn = {
        smiles: [DrawnBond(*bond) for bond in rows[shown].astype(object).to_numpy()]
        for smiles, rows in molecules
    }
    return draw_bond_energies(drawn, kind)


def _bond_table(
    pipeline: RowPipeline, level: str, head: str, noise: str | None, chunk: pd.DataFrame
) -> pd.DataFrame:
    # Torch is imported here, so that a process that only hands out the pieces stays small.
    from qmolprop.features.graph_rows import distinct_bond_rows
    from qmolprop.pretrained.bonds.model import shipped_bond_model
    from qmolprop.pretrained.heads import Head

    rows = pipeline(chunk)
    model, chosen_head = shipped_bond_model(level), Head.named(head, noise)
    estimates = model.estimate(distinct_bond_rows(rows.molecules), chosen_head)
    bde, bdfe = (estimates[target].take(rows.bond_numbers) for target in ("bde", "bdfe"))
    found = bde.columns("bde") | bdfe.columns("bdfe")
    shown = ("bde_pred", "bdfe_pred", "bde_lower", "bde_upper", "bdfe_lower", "bdfe_upper")
    results = {name: found[name] for name in shown} | {"in_domain": bde.in_domain}
    return bond_results(pipeline, rows, results)
