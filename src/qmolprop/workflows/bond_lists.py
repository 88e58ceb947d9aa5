"""The bonds that a user's table asks about, as the first columns of a result."""

from typing import Any

import pandas as pd

from qmolprop.chem.homolysis import check_homolysis
from qmolprop.chem.standardise import AS_NUMBERED, NUMBERED_OR_PARENT
from qmolprop.tables import columns
from qmolprop.tables.pipeline import BondChoice, RowPipeline
from qmolprop.tables.rows import BOND_CLAIMS, Row, Rows
from qmolprop.tables.sources import TableSource
from qmolprop.tables.writing import join_results


def bond_pipeline(
    source: TableSource, smiles_column: str | None, bonds: BondChoice | None = None
) -> RowPipeline:
    """Return the pipeline for these `bonds`: by default those in any `bond_index`, or else all."""
    if bonds is None:
        bonds = "homolytic" if columns.find_column(source.header, "bond_index") else "distinct"
    rule = AS_NUMBERED if bonds == "homolytic" else NUMBERED_OR_PARENT
    return RowPipeline(source, smiles_column, rule, check=check_homolysis, bonds=bonds)


def bond_results(
    pipeline: RowPipeline, rows: Rows, results: dict[str, Any], more: dict[str, Any] | None = None
) -> pd.DataFrame:
    """Return `BOND_KEYS`, the results, the remarks and any `more`, then the input's other columns.

    The index is that of the input row that each line came from.
    """
    given = rows.input_rows()
    restated = [pipeline.molecule_heading]
    if pipeline.reads_bond_index:
        names = {
            columns.plain_name(name) for name in ("bond_index", *BOND_CLAIMS, "error", "taken_as")
        }
        restated += [heading for heading in given.columns if columns.plain_name(heading) in names]
    taken_as = list(map(_taken_as, rows.lines))
    remarks = {"error": rows.errors, "taken_as": taken_as, "note": rows.notes()}
    table = pd.DataFrame(rows.bond_keys() | results | remarks | (more or {}), given.index)
    others = given.drop(columns=restated)
    return join_results(others, table, results_first=True) if others.shape[1] else table


def _taken_as(row: Row) -> str:
    """Return the cell as given and its meaning, if the `molecule` column has something else."""
    if row.name:
        return f"{row.cell}: {row.name}"
    if row.molecule and row.molecule.smiles != str(row.cell).strip():  # a salt, or an InChI
        return f"{row.cell}: {row.molecule.smiles}"
    return ""
