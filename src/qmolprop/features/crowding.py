"""How crowded a bond is, from its graph alone."""

import numpy as np
from numpy.typing import NDArray

from qmolprop.features.graph_rows import GraphRows
from qmolprop.features.graphs import FIRST_CIS_KIND


def nearby_branches(rows: GraphRows) -> NDArray[np.int64]:
    """Count the branches at each bond's atoms, and at those up to two bonds beyond them.

    An atom with three heavy neighbours has one branch, and an atom with four has two. Fluorine is
    too small to count. In a ring of three or four, an atom counts once for each way round.
    """
    graphs = rows.graphs
    pairs = graphs.atom_pairs()[graphs.edges[:, 0] < FIRST_CIS_KIND]
    atom, neighbour = pairs.ravel(), pairs[:, ::-1].ravel()
    degree = np.bincount(atom, minlength=len(graphs.atoms))

    def of_neighbours(values: NDArray) -> NDArray[np.int64]:
        return np.bincount(atom, values[neighbour], len(degree)).astype(np.int64)

    own = (degree - of_neighbours(graphs.is_element("F")) - 2).clip(min=0)
    one_away = of_neighbours(own)
    two_away = of_neighbours(one_away) - degree * own
    first, second = rows.end_atoms()
    # Between heavy atoms, what is one away from either end is two away from the other.
    other_end = np.where(second < 0, one_away[first], own[second] + two_away[second])
    return own[first] + two_away[first] + other_end
