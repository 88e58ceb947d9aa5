"""The one domain rule: whether a row is like those that a model was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.features.crowding import nearby_branches
from qmolprop.features.graph_rows import SYMBOLS, GraphRows
from qmolprop.features.graphs import ATOM_CODES, Graphs
from qmolprop.uncertainty.estimates import first_flags

Range = tuple[float, float]

_TYPE_CODES = ("element", "degree", "hydrogens", "aromatic", "charge", "valence")


@dataclass(frozen=True)
class Domain:
    """A row is inside if its molecule and bond are of known kinds, and its measures in range.

    A type of atom is an element with its valence, charge, aromaticity, and numbers of hydrogens and
    neighbours, so radicals and counter-ions are types of their own. A measure is any number that
    the model names: a temperature, a descriptor, a distance from the training data.
    """

    atom_types: NDArray[np.int64]
    heavy_atoms: Range
    fragments: Range = (1, 1)
    bond_types: list[str] | None = None
    end_types: NDArray[np.int64] | None = None  # of the atoms at the bonds' ends
    ranges: dict[str, Range] = field(default_factory=dict)
    most_branches: dict[str, int] | None = None  # near a bond of each type: its crowding

    @classmethod
    def of(
        cls, rows: GraphRows, measures: Mapping[str, NDArray] | None = None, min_molecules: int = 1
    ) -> Self:
        """Describe the training rows. A type counts as seen if `min_molecules` have it.

        One is enough for an atom with no heavy neighbour, as in water: no other molecule has it.
        """

        def common(types: NDArray, molecules: NDArray) -> NDArray:
            counts = pd.Series(molecules).groupby(types).nunique()
            return counts.index[(counts >= min_molecules) | counts.index.isin(lone)].to_numpy()

        types = atom_types(rows.graphs)
        lone = types[rows.graphs.atom_codes("degree") == 0]
        owner = np.repeat(np.arange(len(rows.graphs)), rows.graphs.sizes)
        is_used = np.isin(owner, rows.graph)
        bond_types = end_types = most_branches = None
        if rows.sites is not None:
            bond_types = common(rows.bond_types(), rows.graph).tolist()
            ends = np.concatenate(rows.end_atoms())
            end_types = common(types[ends[ends >= 0]], owner[ends[ends >= 0]])
            branches = (
                pd.Series(nearby_branches(rows)).groupby([rows.bond_types(), rows.graph]).max()
            )
            most_branches = {t: int(branches[t].nlargest(min_molecules).min()) for t in bond_types}
        return cls(
            atom_types=common(types[is_used], owner[is_used]),
            heavy_atoms=_range(rows.sizes),
            fragments=_range(rows.graphs.fragments[rows.graph]),
            bond_types=bond_types,
            end_types=end_types,
            ranges={name: _range(values) for name, values in (measures or {}).items()},
            most_branches=most_branches,
        )

    def flags(self, rows: GraphRows, measures: Mapping[str, NDArray]) -> NDArray[np.object_]:
        """Return why each row is outside, or empty text."""
        return first_flags(
            self.bond_flags(rows), self.molecule_flags(rows), self.range_flags(len(rows), measures)
        )

    def range_flags(
        self,
        n_rows: int,
        measures: Mapping[str, NDArray],
        wordings: Mapping[str, str] | None = None,
    ) -> NDArray[np.object_]:
        """Return `flags` for the `measures`, which need a value a row for each range.

        `wordings` may have a measure's own flag, with `{lowest}` and `{highest}` for its range.
        """
        flags = np.full(n_rows, "", dtype=object)
        for name, (lowest, highest) in self.ranges.items():
            wording = (wordings or {}).get(name, "{name} is outside {lowest:.4g} to {highest:.4g}")
            flag = wording.format(name=name, lowest=lowest, highest=highest)
            flags[~_within(measures[name], (lowest, highest))] = flag
        return flags

    def molecule_flags(self, rows: GraphRows) -> NDArray[np.object_]:
        """Return `flags` for each row's atoms, size and number of parts."""
        flags, graphs = np.full(len(rows), "", dtype=object), rows.graphs
        flags[~_within(graphs.fragments[rows.graph], self.fragments)] = "a new number of parts"
        flags[~_within(rows.sizes, self.heavy_atoms)] = (
            "the size is outside {:.0f} to {:.0f} heavy atoms".format(*self.heavy_atoms)
        )
        is_new = ~np.isin(atom_types(graphs), self.atom_types)
        for row in np.flatnonzero(rows.count_atoms(is_new)):
            start = graphs.atom_start[rows.graph[row]]
            flags[row] = _new_atom(graphs, start + is_new[start:].argmax())
        return flags

    def bond_flags(self, rows: GraphRows) -> NDArray[np.object_]:
        """Return `flags` for each row's bond, if it has one: its type, atoms and crowding."""
        flags = np.full(len(rows), "", dtype=object)
        if self.bond_types is None and self.end_types is None:
            return flags
        types = rows.bond_types()
        for row in np.flatnonzero(self.excess_branches(rows)):
            flags[row] = f"more crowded than the {types[row]} bonds in training"
        if self.end_types is not None:
            is_new = np.append(~np.isin(atom_types(rows.graphs), self.end_types), False)
            for ends in rows.end_atoms():
                for row in np.flatnonzero(is_new[ends]):
                    flags[row] = _new_atom(rows.graphs, ends[row])
        if self.bond_types is not None:
            for row in np.flatnonzero(~np.isin(types, self.bond_types)):
                flags[row] = f"too few {types[row]} bonds in training"
        return flags

    def excess_branches(self, rows: GraphRows) -> NDArray[np.int64]:
        """Return how many more branches are near each bond than its type's limit allows."""
        if self.most_branches is None:
            return np.zeros(len(rows), dtype=np.int64)
        limits = [self.most_branches.get(name, 0) for name in rows.bond_types().tolist()]
        return (nearby_branches(rows) - limits).clip(min=0)


def atom_types(graphs: Graphs) -> NDArray[np.int64]:
    """Return a number for each atom's type."""
    columns = [graphs.atom_codes(name) for name in _TYPE_CODES]
    return np.ravel_multi_index(columns, [ATOM_CODES[name] for name in _TYPE_CODES])


def _new_atom(graphs: Graphs, atom: int) -> str:
    return f"too few atoms like this {SYMBOLS[graphs.atom_codes('element')[atom]]} in training"


def _range(values: NDArray) -> Range:
    return float(values.min()), float(values.max())


def _within(values: NDArray, limits: Range) -> NDArray[np.bool_]:
    """Compare in single precision, as models read them, so that 25 C is 298.15 K."""
    values, (lowest, highest) = values.astype(np.float32), np.array(limits, dtype=np.float32)
    return (values >= lowest) & (values <= highest)
