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
from qmolprop.chem.numbering import AtomNames
from qmolprop.chem.ring_bonds import ring_note
from qmolprop.errors import InputError, check_choice
from qmolprop.pretrained.bonds.table import LEVELS
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.rows import Row, Rows
from qmolprop.tables.sources import Molecules, TableSource, as_source
from qmolprop.tables.streaming import TableJob
from qmolprop.workflows.bond_lists import bond_pipeline, bond_results
from qmolprop.workflows.bond_neighbours import neighbour_columns
from qmolprop.workflows.evidence import atom_names, check_neighbours, row_titles, without_numbering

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
        check_neighbours(self.neighbours)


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
        names = atom_names(every, chunk)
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
        from qmolprop.reports.molecule_picture import DrawnMolecule, Legend, Mark, draw_marked

        rows, titles = self._rows(chunk), row_titles(chunk, self.pipeline)
        names, drawn = atom_names(rows, chunk), []
        for label, lines in table[table["error"] == ""].groupby(level=0, sort=False):
            own, marks = names[position := chunk.index.get_loc(label)], []
            values = lines[["bond_index", "bde_pred", "bde_lower", "bde_upper", "in_domain"]]
            for index, *rest in values.sort_values("bde_pred", kind="stable").itertuples(False):
                bond = own.molecule.bonds.by_index[index]
                place = {"atom": bond.begin} if bond.end is None else {"bond": bond.bond_index}
                marks.append(Mark("-".join(own.of_bond(bond)), *rest, **place))
            drawn.append(DrawnMolecule(titles[position], own, marks, lines["note"].iloc[0]))
        level = LEVELS[self.query.level].label
        footer = f"At the {level}. A coloured atom marks its bond to hydrogen."
        return draw_marked(drawn, Legend("BDE, kcal/mol", 10, "weakest", footer), kind)

    def _rows(self, chunk: pd.DataFrame) -> Rows:
        return self.pipeline(without_numbering(chunk))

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


def _add_ring_notes(rows: Rows, names: dict[int, AtomNames], energies: NDArray) -> None:
    for own in rows.by_position():
        first = rows.lines[own[0]]
        if first.molecule and (note := ring_note(names[first.position], energies[own].min())):
            for number in own:
                rows.lines[number].molecule_notes += (note,)
