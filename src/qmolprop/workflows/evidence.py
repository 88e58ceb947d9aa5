"""What `predict` and `bde` share to show their evidence: atoms' names, titles and neighbours."""

from numbers import Integral

import pandas as pd

from qmolprop.chem.molecules import is_smiles
from qmolprop.chem.numbering import AtomNames
from qmolprop.errors import InputError
from qmolprop.tables.columns import compound_names
from qmolprop.tables.numbers import as_text
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.rows import Rows
from qmolprop.tables.sd_files import NUMBERED_ATOMS

MAX_NEIGHBOURS = 10


def check_neighbours(count: object) -> None:
    if not (isinstance(count, Integral) and 0 <= int(count) <= MAX_NEIGHBOURS):
        raise InputError(f"neighbours must be a whole number from 0 to {MAX_NEIGHBOURS}.")


def row_titles(chunk: pd.DataFrame, pipeline: RowPipeline) -> list[str]:
    """Return each row's names and identifiers, or else the molecule as given."""
    names, molecules = compound_names(chunk), as_text(chunk[pipeline.molecule_heading])
    return [name or text for name, text in zip(names, molecules, strict=True)]


def without_numbering(chunk: pd.DataFrame) -> pd.DataFrame:
    """Return the piece without the column in which an SD file's reader notes its numbers."""
    return chunk.drop(columns=NUMBERED_ATOMS, errors="ignore")


def atom_names(rows: Rows, chunk: pd.DataFrame) -> dict[int, AtomNames]:
    """Return the names for each usable input row, by its position."""
    names = {}
    for own in rows.by_position():
        row = rows.lines[own[0]]
        if row.molecule is None:
            continue
        text = str(row.cell).strip()
        is_drawn = text == row.molecule.smiles or (not row.name and is_smiles(text))
        drawn = text if is_drawn else None
        if NUMBERED_ATOMS in chunk:
            drawn = chunk[NUMBERED_ATOMS].iloc[row.position]
        names[row.position] = AtomNames(row.molecule, drawn)
    return names
