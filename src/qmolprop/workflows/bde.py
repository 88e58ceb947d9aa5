"""`qmolprop bde`."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.chem.bonds import bond_type_name
from qmolprop.chem.homolysis import ELEMENTS
from qmolprop.chem.molecules import is_smiles
from qmolprop.chem.numbering import AtomNames
from qmolprop.chem.ring_bonds import ring_note
from qmolprop.errors import InputError, check_choice
from qmolprop.pretrained.bonds.table import LEVELS
from qmolprop.tables.columns import compound_names
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.rows import Row, Rows
from qmolprop.tables.sd_files import NUMBERED_ATOMS
from qmolprop.tables.sources import Molecules, TableSource, as_source
from qmolprop.tables.streaming import TableJob
from qmolprop.workflows.bond_lists import bond_pipeline, bond_results
from qmolprop.workflows.bond_neighbours import neighbour_columns

MAX_DRAWN = 24
MAX_NEIGHBOURS = 10
_ENERGIES = ("bde_pred", "bdfe_pred", "bde_lower", "bde_upper", "bdfe_lower", "bdfe_upper")


def predict_bde(
    smiles: Molecules,
    *,
    all_bonds: bool = False,
    bond_types: str | Sequence[str] = (),
    weakest: int | None = None,
    neighbours: int = 0,
    level: str = "dft",
    head: str = "default",
    noise: str | None = None,
    smiles_column: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return the BDE and BDFE of each acyclic single bond, in kcal/mol, with 90% intervals.

    A salt or an ion gives its neutral parent. A molecule that cannot be predicted gets one row,
    with the reason in `error`. A table's other columns are passed through.

    Parameters
    ----------
    all_bonds : List each of a set of equivalent bonds, and not only the first.
    bond_types, weakest : Keep only these types, such as `C-H`; and of them this many a molecule.
    neighbours : Add this many of the most similar computed bonds. It downloads their table.
    level : `dft`, `g4` for values corrected to that level, or `experiment` for measured ones.
    head, noise : `quantum` reads the same embedding with a circuit, under a named device's noise.
    n_jobs : The processes for a long input: by default one a core, up to four.
    """
    query = BondQuery(all_bonds, bond_types, weakest, neighbours, level, head, noise)
    job = bde_job(as_source(smiles), smiles_column, query)
    return pd.concat(job.results(n_jobs), ignore_index=True)


@dataclass
class BondQuery:
    """The options of `predict_bde`, checked."""

    all_bonds: bool
    bond_types: str | Sequence[str]
    weakest: int | None
    neighbours: int
    level: str
    head: str
    noise: str | None

    def __post_init__(self) -> None:
        check_choice("level", self.level, LEVELS)
        given = self.bond_types.split(",") if isinstance(self.bond_types, str) else self.bond_types
        self.bond_types = list(dict.fromkeys(map(_bond_type, given or ())))
        if self.weakest is not None and not (
            isinstance(self.weakest, Integral) and self.weakest > 0
        ):
            raise InputError("weakest must be a whole number from 1.")
        if not (isinstance(self.neighbours, Integral) and 0 <= self.neighbours <= MAX_NEIGHBOURS):
            raise InputError(f"neighbours must be a whole number from 0 to {MAX_NEIGHBOURS}.")


def bde_job(source: TableSource, smiles_column: str | None, query: BondQuery) -> TableJob:
    """Return the work of `predict_bde`, to be done piece by piece."""
    pipeline = bond_pipeline(source, smiles_column, "all" if query.all_bonds else "distinct")
    if query.neighbours:
        from qmolprop.pretrained.bonds.neighbours import computed_bonds

        computed_bonds()  # so that no two workers build it
    return TableJob(BondTable(pipeline, query), source, "%.3f")


@dataclass(frozen=True)
class BondTable:
    """Turns a piece of input into its results."""

    pipeline: RowPipeline
    query: BondQuery

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        # Torch is imported here, so that a process that only hands out the pieces stays small.
        from qmolprop.features.graph_rows import distinct_bond_rows
        from qmolprop.pretrained.bonds.model import shipped_bond_model
        from qmolprop.pretrained.heads import Head

        query, every = self.query, self._rows(chunk)
        model, bonds = shipped_bond_model(query.level), distinct_bond_rows(every.molecules)
        embedding = model.encoder.embed(bonds) if len(bonds) else None
        estimates = model.estimate_embedded(embedding, Head.named(query.head, query.noise))
        names = _atom_names(every, chunk)
        energies = estimates["bde"].take(every.bond_numbers).values
        _add_ring_notes(every, names, energies)
        rows, numbers = self._chosen(every, energies)

        bde, bdfe = (estimates[target].take(numbers) for target in ("bde", "bdfe"))
        found = bde.columns("bde") | bdfe.columns("bdfe")
        results = {name: found[name] for name in _ENERGIES} | {"in_domain": bde.in_domain}
        atoms = [names[r.position].of_bond(r.bond) if r.bond else (None, None) for r in rows.lines]
        more: dict[str, Any] = {
            "atom1": [first for first, _ in atoms],
            "atom2": [second for _, second in atoms],
            "level": [query.level] * len(atoms),
            "domain_reason": bde.flags,
        }
        if query.neighbours:
            points = np.empty((0, 0)) if embedding is None else model.readout.components(embedding)
            more |= neighbour_columns(rows, points[numbers[numbers >= 0]], query.neighbours)
        return bond_results(self.pipeline, rows, results, more)

    def draw(self, chunk: pd.DataFrame, table: pd.DataFrame, kind: str) -> bytes:
        """Return one `svg` or `png` picture of the `table` that this `chunk` gave."""
        from qmolprop.reports.bond_picture import DrawnBond, DrawnMolecule, draw_bond_energies

        if kind not in ("svg", "png"):
            raise InputError("A drawing's file name must end in .svg or .png.")
        predicted = table[table["error"] == ""].groupby(level=0, sort=False)
        if not 1 <= len(predicted) <= MAX_DRAWN:
            raise InputError(f"A drawing holds 1 to {MAX_DRAWN} predicted molecules.")
        rows, titles = self._rows(chunk), compound_names(chunk)
        names, drawn = _atom_names(rows, chunk), []
        for label, lines in predicted:
            position = chunk.index.get_loc(label)
            by_index = names[position].molecule.bonds.by_index
            values = lines[["bond_index", "bde_pred", "bde_lower", "bde_upper", "in_domain"]]
            bonds = [DrawnBond(by_index[i], *rest) for i, *rest in values.itertuples(index=False)]
            title = titles[position] or str(chunk[self.pipeline.molecule_heading].iloc[position])
            drawn.append(DrawnMolecule(title, names[position], bonds, lines["note"].iloc[0]))
        return draw_bond_energies(drawn, LEVELS[self.query.level].label, kind)

    def _rows(self, chunk: pd.DataFrame) -> Rows:
        return self.pipeline(chunk.drop(columns=NUMBERED_ATOMS, errors="ignore"))

    def _chosen(self, rows: Rows, energies: NDArray) -> tuple[Rows, NDArray[np.int64]]:
        """Return the lines asked for, and their `bond_numbers`. No input row is lost."""
        types, weakest = self.query.bond_types, self.query.weakest
        if not types and weakest is None:
            return rows, rows.bond_numbers
        lines, numbers = [], []
        for own in rows.by_position():
            first = rows.lines[own[0]]
            kept = [number for number in own if self._is_wanted(rows.lines[number])]
            if weakest is not None:
                kept = sorted(kept, key=energies.__getitem__)[:weakest]
            lines += [rows.lines[n] for n in kept]
            numbers += [rows.bond_numbers[n] for n in kept]
            if not kept:
                error = f"no acyclic single bond of the type {' or '.join(types)}"
                lines.append(Row(first.position, first.cell, error=error))
                numbers.append(-1)
        return Rows(rows.given, lines), np.array(numbers, dtype=np.int64)

    def _is_wanted(self, row: Row) -> bool:
        types = self.query.bond_types
        return row.bond is None or not types or row.bond.bond_type in types


def _bond_type(text: str) -> str:
    """Return `H-O` for `O-H`, `o-h` and the like."""
    symbols = [
        part.strip().capitalize() for part in str(text).replace("\N{EN DASH}", "-").split("-")
    ]
    if len(symbols) != 2 or not set(symbols) <= set(ELEMENTS):
        raise InputError(
            f"{text!r} is no bond type. Write two of {', '.join(ELEMENTS)}, as in C-H."
        )
    return bond_type_name(*symbols)


def _atom_names(rows: Rows, chunk: pd.DataFrame) -> dict[int, AtomNames]:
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


def _add_ring_notes(rows: Rows, names: dict[int, AtomNames], energies: NDArray) -> None:
    for own in rows.by_position():
        first = rows.lines[own[0]]
        if first.molecule and (note := ring_note(names[first.position], energies[own].min())):
            for number in own:
                rows.lines[number].molecule_notes += (note,)
