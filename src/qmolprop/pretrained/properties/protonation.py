"""From each basic site's pKa at 25 C to the second protonation, and to other temperatures."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.features.graph_rows import GraphRows
from qmolprop.features.graphs import EDGE_CODES, FIRST_CIS_KIND
from qmolprop.nn.pooling import soft_maximum, sum_by
from qmolprop.units import GAS_CONSTANT_KJ_MOL_K, ROOM_TEMPERATURE_K

# The heat of protonation, in kJ/mol at pKa 9.5, of a nitrogen with 0, 1, and 2 or more hydrogens.
_ENTHALPIES = np.array([38.0, 42.0, 49.0])
_USUAL_PKA, _ENTHALPY_PER_PKA, _LEAST_ENTHALPY = 9.5, 3.8, 5.0
_MAX_SITES = 8  # of one molecule, the strongest, that a second proton may go to
_FARTHEST = 10  # bonds; sites that are further apart count as this


def protonation_enthalpies(sites: GraphRows, pkas: NDArray) -> NDArray[np.float64]:
    """Return the heat that each site releases with a proton, in kJ/mol, by its class and pKa."""
    hydrogens = sites.graphs.atom_codes("hydrogens")[sites.end_atoms()[0]]
    by_class = _ENTHALPIES[hydrogens.clip(max=2)]
    return (by_class + _ENTHALPY_PER_PKA * (pkas - _USUAL_PKA)).clip(min=_LEAST_ENTHALPY)


def pka_at(temperature_K: NDArray, pka: NDArray, enthalpy_kJ_mol: NDArray) -> NDArray[np.float64]:
    """pKa(T) = pKa(298.15 K) + H (1 / T - 1 / 298.15 K) / (R ln 10)"""
    slope_K = enthalpy_kJ_mol / (GAS_CONSTANT_KJ_MOL_K * math.log(10))
    return pka + slope_K * (1 / temperature_K - 1 / ROOM_TEMPERATURE_K)


class SitePairs(NamedTuple):
    """Each pair of sites in one molecule, and the shortest paths between them."""

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    bonds: NDArray[np.int64]
    n_paths: NDArray[np.float32]
    is_conjugated: NDArray[np.bool_]

    @classmethod
    def of(cls, sites: GraphRows, pkas: NDArray) -> Self:
        """Pair each molecule's strongest sites. Their walks spread over all molecules at once."""
        graphs, atom = sites.graphs, sites.end_atoms()[0]
        order = np.lexsort((-pkas, sites.graph))
        place = np.arange(len(order)) - np.searchsorted(sites.graph[order], sites.graph[order])
        order, place = order[place < _MAX_SITES], place[place < _MAX_SITES]
        later, column = np.nonzero(np.arange(_MAX_SITES) < place[:, None])
        first, second = order[later - place[later] + column], order[later]
        start = torch.zeros(len(graphs.atoms), place.max(initial=0) + 1)
        start[atom[order], place] = 1
        is_bond = graphs.edges[:, 0] < FIRST_CIS_KIND
        is_conjugated = graphs.edges[:, list(EDGE_CODES).index("conjugated")] == 1
        walks, conjugated_walks = (
            _walks(start, graphs.atom_pairs()[used], atom[second], column)
            for used in (is_bond, is_conjugated)
        )
        steps = np.where(walks.any(axis=0), (walks > 0).argmax(axis=0), _FARTHEST - 1)
        shortest = steps, np.arange(len(steps))
        return cls(
            first, second, steps + 1, walks[shortest].clip(min=1), conjugated_walks[shortest] > 0
        )


def _walks(start: Tensor, bonds: NDArray, atom: NDArray, column: NDArray) -> NDArray[np.float32]:
    """Count the walks of 1, 2, ... bonds that reach each `atom` from the start of its `column`."""
    source, target = torch.tensor(bonds.T.ravel()), torch.tensor(bonds.T[::-1].ravel())
    counts, reached = start, []
    for _ in range(_FARTHEST):
        counts = sum_by(counts.index_select(0, source), target, len(start))
        reached.append(counts.numpy()[atom, column])
    return np.array(reached)


@dataclass(frozen=True)
class Repulsion:
    """How far a proton on one site lowers another's pKa.

    That is (at_three_bonds + conjugation, if their path has it) n^path_power (3 / d)^decay, for n
    shortest paths of d bonds.
    """

    at_three_bonds: float = 2.4
    decay: float = 1.7
    path_power: float = 0.7
    conjugation: float = 3.0

    def second_pkas(self, sites: GraphRows, pkas: Tensor, first_pkas: Tensor) -> Tensor:
        """Return each molecule's pKa from cation to dication, or NaN if it has under two sites."""
        pairs = SitePairs.of(sites, pkas.numpy())
        strength = self.at_three_bonds + self.conjugation * pairs.is_conjugated
        lowering = strength * pairs.n_paths**self.path_power * (3 / pairs.bonds) ** self.decay
        both = pkas[pairs.first] + pkas[pairs.second] - torch.tensor(lowering)
        molecule = torch.tensor(sites.graph[pairs.first])
        total = soft_maximum(both[:, None], molecule, len(first_pkas), math.log(10))[:, 0]
        return (total - first_pkas).masked_fill(total.isinf(), torch.nan)
