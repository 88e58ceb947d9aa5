"""`qmolprop bde`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop.chem.bonds import first_equivalents, radicals
from qmolprop.chem.graphs import GraphRows, bond_sites, build_graphs
from qmolprop.chem.homolysis import homolytic_bonds
from qmolprop.chem.molecules import parse
from qmolprop.data import columns
from qmolprop.data.writing import beside
from qmolprop.errors import InputError
from qmolprop.files import replacing
from qmolprop.workflows.streaming import map_chunks

CHUNK_ROWS = 250
MAX_DRAWN = 24
_ENERGIES = ["bde_pred", "bdfe_pred", "bde_lower", "bdfe_lower", "bde_upper", "bdfe_upper"]
_COLUMNS = [
    *("molecule", "bond_index", "bond_type", "fragment1", "fragment2", "bde_pred", "bdfe_pred"),
    *("bde_lower", "bde_upper", "bdfe_lower", "bdfe_upper", "in_domain", "error"),
]


def predict_bde(
    smiles: str | Iterable[str] | pd.DataFrame,
    *,
    all_bonds: bool = False,
    head: str = "default",
    noise: str | None = None,
    smiles_column: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return the BDE and BDFE of each acyclic single bond, in kcal/mol, with 90% intervals.

    Equivalent bonds appear once unless `all_bonds` is set. A molecule that cannot be predicted gets
    one row, with the reason in `error`. `head="quantum"` reads the same embedding with a quantum
    head, under the `noise` of a named device. A table's other columns are passed through.
    Long inputs use `n_jobs` processes: by default one a core, up to four.
    """
    table = columns.as_table(smiles)
    chunks = (table[at : at + CHUNK_ROWS] for at in range(0, max(len(table), 1), CHUNK_ROWS))
    work = partial(
        bond_table, smiles_column=smiles_column, all_bonds=all_bonds, head=head, noise=noise
    )
    return pd.concat(map_chunks(work, chunks, n_jobs), ignore_index=True)


def bond_table(
    given: pd.DataFrame, *, smiles_column: str | None, all_bonds: bool, head: str, noise: str | None
) -> pd.DataFrame:
    """Return the rows of one piece of the input, indexed by the input row that each came from."""
    from qmolprop.models.bond_predictor import shipped_bond_predictor  # torch: workers only

    predictor = shipped_bond_predictor(head, noise)
    column = columns.smiles_column(given, smiles_column)
    mols: list[Chem.Mol] = []
    distinct: list[tuple[int, int, str]] = []  # graph, site and type of each bond to predict
    lines: list[tuple] = []  # input row, place in `distinct`, and the cells that are text
    for number, smiles in enumerate(given[column].tolist()):
        try:
            mol = parse(smiles)
            bonds = homolytic_bonds(mol, smiles)
        except InputError as error:
            lines.append((number, -1, smiles, None, None, None, None, str(error)))
            continue
        sites, seen = bond_sites(mol), {}
        has_stereo = "@" in smiles or "/" in smiles or "\\" in smiles
        for bond, first in zip(bonds, first_equivalents(mol, bonds), strict=True):
            if bond is first:
                seen[bond] = len(distinct), radicals(mol, bond, has_stereo)
                distinct.append((len(mols), sites[bond.bond_index], bond.bond_type))
            if all_bonds or bond is first:
                place, fragments = seen[first]
                lines.append(
                    (number, place, smiles, bond.bond_index, bond.bond_type, *fragments, "")
                )
        mols.append(mol)

    # The last place holds what a molecule with an error gets.
    energies, in_domain = np.full((len(distinct) + 1, 6), np.nan), np.zeros(len(distinct) + 1, bool)
    if distinct:
        graph, site, bond_types = zip(*distinct, strict=True)
        rows = GraphRows(
            build_graphs(mols), np.array(graph), np.empty((len(graph), 0), "f4"), np.array(site)
        )
        values, half_widths, in_domain[:-1] = predictor.estimate(rows, list(bond_types))
        energies[:-1] = np.hstack([values, values - half_widths, values + half_widths])

    numbers, places, *texts = zip(*lines, strict=True) if lines else [()] * 8
    found: dict[str, object] = dict(zip([*_COLUMNS[:5], "error"], texts, strict=True))
    found |= zip(_ENERGIES, energies[list(places)].T, strict=True)
    found |= {"bond_index": pd.array(texts[1], "Int64"), "in_domain": in_domain[list(places)]}
    results = pd.DataFrame({name: found[name] for name in _COLUMNS}, given.index[list(numbers)])
    if given.shape[1] == 1:
        return results
    return beside(given.drop(columns=column).iloc[list(numbers)], results, results_first=True)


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
