"""Numeric features of bonds, read from their graphs.

A bond's features are those of its two ends, the heavier first, so no spelling changes them.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from scipy import sparse

from qmolprop.features.graph_rows import GraphRows
from qmolprop.features.graphs import ATOM_CODES, ELEMENTS, FIRST_CIS_KIND

_ATOMIC_NUMBERS = np.array([*map(Chem.GetPeriodicTable().GetAtomicNumber, ELEMENTS), 119])
_S, _SP, _SP2, _SP3 = (int(Chem.HybridizationType.names[n]) for n in ("S", "SP", "SP2", "SP3"))


class _Ends:
    """The atoms at the bonds' ends. One more atom, the last, stands for every hydrogen."""

    def __init__(self, rows: GraphRows) -> None:
        assert rows.sites is not None
        graphs = rows.graphs
        codes = np.vstack([graphs.atoms, np.zeros(len(ATOM_CODES), dtype=np.uint8)])
        self.atom = dict(zip(ATOM_CODES, codes.T, strict=True))
        self.atom["hybridisation"][-1] = _S
        self.number = np.append(_ATOMIC_NUMBERS[graphs.atom_codes("element")], 1)
        self.edges = graphs.edges
        self.pairs = graphs.atom_pairs()
        self.heavy = ~rows.sites.is_atom
        self.edge = (graphs.edge_start[rows.graph] + rows.sites.index)[self.heavy]
        self.first, self.second = rows.end_atoms()

    def adjacency(self, edges: NDArray[np.bool_]) -> sparse.csr_array:
        i, j = self.pairs[edges].T
        one_way = sparse.csr_array((np.ones(len(i), "f4"), (i, j)), shape=(len(self.number),) * 2)
        return one_way + one_way.T


def paper_features(rows: GraphRows) -> NDArray[np.float32]:
    """Six features: each end's atomic number, hybridisation, and count of C, N and O neighbours."""
    ends = _Ends(rows)
    is_cno = np.isin(ends.number, (6, 7, 8))
    counts = ends.adjacency(ends.edges[:, 0] < FIRST_CIS_KIND) @ is_cno
    sides = [
        np.column_stack([
            ends.number[atom],
            ends.atom["hybridisation"][atom] - _S,
            np.where(ends.number[atom] == 1, is_cno[other], counts[atom]),
        ])
        for atom, other in ((ends.first, ends.second), (ends.second, ends.first))
    ]  # fmt: skip
    return np.hstack(_heavier_first(*sides)).astype(np.float32)


def rich_features(rows: GraphRows) -> NDArray[np.float32]:
    """Each radical's centre, rings, conjugation and two shells of neighbours, and the bond's type.

    The radicals are summed: a bond's energy is close to a sum of one term for each.
    """
    ends = _Ends(rows)
    atom, number, kind = ends.atom, ends.number, ends.edges[:, 0]
    bonded, single = ends.adjacency(kind < FIRST_CIS_KIND), ends.adjacency(kind == 0)
    aromatic, carbon = atom["aromatic"] == 1, number == 6
    multiple = ends.adjacency((kind == 1) | (kind == 2))
    to_c, to_n, to_o = (multiple @ (number == z) > 0 for z in (6, 7, 8))
    triple = atom["hybridisation"] == _SP
    saturated = ~(aromatic | to_c | to_n | to_o)
    amide = single @ to_o > 0
    nitrogen, oxygen, sulfur = number == 7, number == 8, number == 16
    pi_carbons = {
        "aryl": carbon & aromatic,
        "alkene": carbon & to_c & ~triple,
        "imine": carbon & to_n & ~triple,
        "carbonyl": carbon & to_o,
        "alkyne": carbon & triple & to_c,
        "nitrile": carbon & triple & to_n,
    }
    heteroatoms = {
        "amine": nitrogen & saturated & ~amide,
        "amide": nitrogen & saturated & amide,
        "aromatic N": nitrogen & aromatic,
        "unsaturated N": nitrogen & ~saturated & ~aromatic,
        "ether": oxygen & ~amide,
        "ester": oxygen & amide,
        "sulfide": sulfur & ~to_o,
    }
    others = {"oxidised S": sulfur & to_o, "P": number == 15, "F": number == 9, "Cl": number == 17}
    others |= {"heavier": number > 17, "H": number == 1}
    masks = {"alkyl": carbon & saturated} | pi_carbons | heteroatoms | others
    classes = np.column_stack(list(masks.values())).astype(np.float32)

    def of_classes(counts: NDArray, names: Iterable[str]) -> NDArray:
        return counts[:, [list(masks).index(name) for name in names]]

    heavy_classes = [name for name in masks if name != "H"]
    first_shell, by_single_bond = bonded @ classes, single @ classes
    second_shell = bonded @ first_shell - atom["degree"][:, None] * classes
    rings = [atom["smallest_ring"] == size for size in (3, 4, 5, 6)]
    centre = np.column_stack([classes, *rings, atom["rings"] > 1, atom["hydrogens"] * saturated])
    heavy = ends.heavy[:, None]

    total = np.zeros(1, dtype=np.float32)
    for end, other in ((ends.first, ends.second), (ends.second, ends.first)):
        alpha = by_single_bond[end] - heavy * classes[other]
        beta = second_shell[end] - heavy * (first_shell[other] - classes[end])
        # A neighbour stabilises a radical on saturated carbon, on a heteroatom and on an
        # unsaturated atom in different ways, so each kind of centre has its own counts.
        kinds = [saturated & carbon, saturated & ~carbon, ~saturated]
        donors = of_classes(alpha, ("amine", "amide", "ether", "ester", "sulfide")).sum(axis=1)
        pi = of_classes(alpha, pi_carbons).sum(axis=1)
        both = np.column_stack([donors > 0, pi > 0, donors * pi > 0])
        blocks = [
            np.hstack([of_classes(alpha, heavy_classes), both]) * mask[end, None] for mask in kinds
        ]
        in_ring = of_classes((first_shell - by_single_bond)[end], heteroatoms)
        total = total + np.hstack(
            [centre[end], *blocks, of_classes(beta, heavy_classes), in_ring], dtype=np.float32
        )

    low, high = np.sort([number[ends.first], number[ends.second]], axis=0)
    types = [(low == a) & (high == b) for a in (1, 6, 7, 8) for b in (6, 7, 8, 9, 16) if a <= b]
    conjugated = np.zeros(len(rows))
    conjugated[ends.heavy] = ends.edges[ends.edge, 1]
    return np.column_stack([total, *types, conjugated]).astype(np.float32)


def _heavier_first(a: NDArray, b: NDArray) -> tuple[NDArray, NDArray]:
    deciding = (a != b).argmax(axis=1)[:, None]
    swap = np.take_along_axis(a < b, deciding, axis=1)
    return np.where(swap, b, a), np.where(swap, a, b)
