"""Whether a row is like those that a model was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qmolprop.features.graphs import ATOM_CODES, GraphRows, Graphs

_TYPE_CODES = ("element", "degree", "hydrogens", "aromatic", "charge", "valence")


@dataclass
class Domain:
    """The kinds of atom seen, and the range of molecule sizes and of each descriptor.

    A kind is an element with its valence, charge, aromaticity, and numbers of hydrogens and
    neighbours, so radicals and counter-ions are kinds of their own.
    """

    atom_types: NDArray[np.int64]
    lowest: NDArray[np.float64]
    highest: NDArray[np.float64]

    @classmethod
    def of(cls, rows: GraphRows) -> Self:
        """Describe the training rows."""
        used = rows.graphs.take(np.unique(rows.graph))
        measures = _measures(rows)
        return cls(np.unique(atom_types(used)), measures.min(axis=0), measures.max(axis=0))

    def contains(self, rows: GraphRows) -> NDArray[np.bool_]:
        """Return whether each row is inside."""
        known = np.isin(atom_types(rows.graphs), self.atom_types)
        familiar = rows.count_atoms(~known) == 0
        measures = _measures(rows)
        return familiar & ((measures >= self.lowest) & (measures <= self.highest)).all(axis=1)


def atom_types(graphs: Graphs) -> NDArray[np.int64]:
    """Return a number for each atom's kind."""
    columns = [graphs.atoms[:, list(ATOM_CODES).index(name)] for name in _TYPE_CODES]
    return np.ravel_multi_index(columns, [ATOM_CODES[name] for name in _TYPE_CODES])


def _measures(rows: GraphRows) -> NDArray[np.float64]:
    return np.column_stack([rows.graphs.sizes[rows.graph], rows.descriptors])
