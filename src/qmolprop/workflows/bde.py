"""`qmolprop bde`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qmolprop.errors import InputError
from qmolprop.files import replacing
from qmolprop.tables import columns
from qmolprop.tables.streaming import map_table
from qmolprop.workflows.bond_lists import list_bonds

CHUNK_ROWS = 250
MAX_DRAWN = 24
_ENERGIES = ["bde_pred", "bdfe_pred", "bde_lower", "bde_upper", "bdfe_lower", "bdfe_upper"]
_ORDER = [0, 1, 2, 4, 3, 5]


def predict_bde(
    smiles: str | Iterable[str] | pd.DataFrame,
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
    one row, with the reason in `error`. `level="g4"` corrects the DFT values to
    the G4 level. `head="quantum"` reads the same embedding with a quantum
    head, under the `noise` of a named device. A table's other columns are passed through.
    Long inputs use `n_jobs` processes: by default one a core, up to four.
    """
    options: dict = {"all_bonds": all_bonds, "level": level, "head": head, "noise": noise}
    work = partial(bond_table, smiles_column=smiles_column, **options)
    return pd.concat(
        map_table(work, columns.as_table(smiles), CHUNK_ROWS, n_jobs), ignore_index=True
    )


def bond_table(
    given: pd.DataFrame,
    *,
    smiles_column: str | None,
    all_bonds: bool,
    level: str,
    head: str,
    noise: str | None,
) -> pd.DataFrame:
    """Return the rows of one piece of the input, indexed by the input row that each came from."""
    from qmolprop.pretrained.bonds.levels import shipped_level  # torch: workers only

    predictor = shipped_level(level, head, noise)
    bonds = list_bonds(given, smiles_column, all_bonds=all_bonds, chosen=False)
    # The last place holds what a molecule with an error gets.
    count = len(bonds.distinct) + 1
    energies, in_domain = np.full((count, 6), np.nan), np.zeros(count, dtype=bool)
    if bonds.distinct:
        values, half_widths, in_domain[:-1], _ = predictor.estimate(*bonds.graph_rows())
        energies[:-1] = np.hstack([values, values - half_widths, values + half_widths])[:, _ORDER]
    results = dict(zip(_ENERGIES, energies[bonds.place].T, strict=True))
    return bonds.with_results(results | {"in_domain": in_domain[bonds.place]})


def draw(bonds: pd.DataFrame, path: Path) -> None:
    """Write one picture of the molecules in a table from `predict_bde`, as .svg or .png."""
    from qmolprop.chem.drawing import draw_bond_energies

    molecules = bonds[bonds["error"] == ""].groupby("molecule", sort=False)
    if not 1 <= len(molecules) <= MAX_DRAWN:
        raise InputError(f"A drawing holds 1 to {MAX_DRAWN} predicted molecules.")
    energies = {
        s: dict(zip(rows["bond_index"].tolist(), rows["bde_pred"], strict=True))
        for s, rows in molecules
    }
    picture = draw_bond_energies(energies, path.suffix.lower().removeprefix("."))
    with replacing(path) as scratch:
        scratch.write_bytes(picture)
