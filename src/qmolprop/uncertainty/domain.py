"""The one domain rule: whether a row is like those that a model was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.features.graph_rows import GraphRows
from qmolprop.features.graphs import ATOM_CODES, Graphs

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

    @classmethod
    def of(
        cls, rows: GraphRows, measures: Mapping[str, NDArray] | None = None, min_molecules: int = 1
    ) -> Self:
        """Describe the training rows. A type counts as seen if `min_molecules` have it."""

        def common(types: NDArray, molecules: NDArray) -> NDArray:
            counts = pd.Series(molecules).groupby(types).nunique()
            return counts.index[counts >= min_molecules].to_numpy()

        types = atom_types(rows.graphs)
        owner = np.repeat(np.arange(len(rows.graphs)), rows.graphs.sizes)
        is_used = np.isin(owner, rows.graph)
        bond_types = end_types = None
        if rows.sites is not None:
            bond_types = common(rows.bond_types(), rows.graph).tolist()
            ends = np.concatenate(rows.end_atoms())
            end_types = common(types[ends[ends >= 0]], owner[ends[ends >= 0]])
        return cls(
            atom_types=common(types[is_used], owner[is_used]),
            heavy_atoms=_range(rows.sizes),
            fragments=_range(rows.graphs.fragments[rows.graph]),
            bond_types=bond_types,
            end_types=end_types,
            ranges={name: _range(values) for name, values in (measures or {}).items()},
        )

    def contains(self, rows: GraphRows, measures: Mapping[str, NDArray]) -> NDArray[np.bool_]:
        """Return whether each row is inside. `measures` needs a value a row for each range."""
        inside = self.knows_molecules(rows) & self.knows_bonds(rows)
        for name, limits in self.ranges.items():
            inside &= _within(measures[name], limits)
        return inside

    def knows_molecules(self, rows: GraphRows) -> NDArray[np.bool_]:
        """Return whether each row's atoms, size and number of parts were seen."""
        is_new = ~np.isin(atom_types(rows.graphs), self.atom_types)
        return (
            (rows.count_atoms(is_new) == 0)
            & _within(rows.sizes, self.heavy_atoms)
            & _within(rows.graphs.fragments[rows.graph], self.fragments)
        )

    def knows_bonds(self, rows: GraphRows) -> NDArray[np.bool_]:
        """Return whether each row's bond, if it has one, is of a type and between atoms seen."""
        known = np.ones(len(rows), dtype=bool)
        if self.bond_types is not None:
            known &= np.isin(rows.bond_types(), self.bond_types)
        if self.end_types is not None:
            is_known_end = np.append(np.isin(atom_types(rows.graphs), self.end_types), True)
            first, second = rows.end_atoms()
            known &= is_known_end[first] & is_known_end[second]
        return known


def atom_types(graphs: Graphs) -> NDArray[np.int64]:
    """Return a number for each atom's type."""
    columns = [graphs.atom_codes(name) for name in _TYPE_CODES]
    return np.ravel_multi_index(columns, [ATOM_CODES[name] for name in _TYPE_CODES])


def _range(values: NDArray) -> Range:
    return float(values.min()), float(values.max())


def _within(values: NDArray, limits: Range) -> NDArray[np.bool_]:
    """Compare in single precision, as models read them, so that 25 C is 298.15 K."""
    values, (lowest, highest) = values.astype(np.float32), np.array(limits, dtype=np.float32)
    return (values >= lowest) & (values <= highest)
