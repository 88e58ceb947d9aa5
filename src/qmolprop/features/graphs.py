"""Molecules as graphs of heavy atoms, packed into a few integer arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.chem.stereo import STEREO_BONDS, cis_across_double_bond, cis_on_ring

ELEMENTS = (
    "C", "N", "O", "S", "F", "Si", "P", "Cl", "Br", "Mg", "Na", "Ca", "Fe", "As", "Al", "I", "B",
    "V", "K", "Tl", "Yb", "Sb", "Sn", "Ag", "Pd", "Co", "Se", "Ti", "Zn", "H", "Li", "Ge", "Cu",
    "Au", "Ni", "Cd", "In", "Mn", "Zr", "Cr", "Pt", "Hg", "Pb",
)  # fmt: skip
_ELEMENT_CODES = {symbol: code for code, symbol in enumerate(ELEMENTS)}

# Column name -> number of codes. Larger values share the last code.
ATOM_CODES = {
    "element": len(ELEMENTS) + 1,
    "degree": 6,
    "valence": 7,
    "hydrogens": 5,
    "aromatic": 2,
    "charge": 3,
    "hybridisation": 7,
    "rings": 4,
    "smallest_ring": 10,
    "largest_ring": 10,
}
EDGE_CODES = {
    "kind": 7,
    "conjugated": 2,
    "stereo": 3,
    "rings": 3,
    "smallest_ring": 10,
    "largest_ring": 10,
}
# Where each list's three ring codes start.
_ATOM_RINGS, _EDGE_RINGS = list(ATOM_CODES).index("rings"), list(EDGE_CODES).index("rings")
_BOND_KINDS = {Chem.BondType.DOUBLE: 1, Chem.BondType.TRIPLE: 2, Chem.BondType.AROMATIC: 3}
# Edges of this kind and the next two join cis atoms (on a double bond, 1,2 and 1,3 on a ring).
FIRST_CIS_KIND = 4


@dataclass(frozen=True)
class Graphs:
    """Many graphs, end to end. Graph g owns `atoms[atom_start[g]:atom_start[g + 1]]`."""

    atoms: NDArray[np.uint8]  # (atoms, ATOM_CODES)
    edges: NDArray[np.uint8]  # (edges, EDGE_CODES)
    ends: NDArray[np.int32]  # (edges, 2), counted within each graph
    atom_start: NDArray[np.int64]
    edge_start: NDArray[np.int64]
    fragments: NDArray[np.int64]  # (graphs,): how many parts have carbon, and one at least
    positions: NDArray[np.float32] | None = None  # (atoms, 3), in angstrom

    def __len__(self) -> int:
        return len(self.atom_start) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of atoms in each graph."""
        return np.diff(self.atom_start)

    def atom_codes(self, name: str) -> NDArray[np.uint8]:
        """Return one of `ATOM_CODES` for every atom."""
        return self.atoms[:, list(ATOM_CODES).index(name)]

    def is_element(self, *symbols: str) -> NDArray[np.bool_]:
        """Mark the atoms of these elements."""
        return np.isin(self.atom_codes("element"), [_ELEMENT_CODES[symbol] for symbol in symbols])

    def atom_pairs(self) -> NDArray[np.int64]:
        """Return `ends` as rows of `atoms`."""
        return self.ends + np.repeat(self.atom_start[:-1], np.diff(self.edge_start))[:, None]

    def take(self, graphs: NDArray[np.int64]) -> Self:
        """Return the chosen graphs, in that order."""
        atoms, atom_start = _ranges(self.atom_start, graphs)
        edges, edge_start = _ranges(self.edge_start, graphs)
        return type(self)(
            atoms=self.atoms[atoms],
            edges=self.edges[edges],
            ends=self.ends[edges],
            atom_start=atom_start,
            edge_start=edge_start,
            fragments=self.fragments[graphs],
            positions=None if self.positions is None else self.positions[atoms],
        )


def build_graphs(mols: Iterable[Chem.Mol]) -> Graphs:
    """Pack molecules. Edges are the bonds between heavy atoms in order, then the cis pairs."""
    atoms: list[list[int]] = []
    edges: list[list[int]] = []
    atom_start, edge_start, fragments = [0], [0], []
    for mol in mols:
        new_atoms, new_edges = _describe(mol)
        atoms += new_atoms
        edges += new_edges
        atom_start.append(len(atoms))
        edge_start.append(len(edges))
        fragments.append(_organic_parts(mol))
    edge_table = np.array(edges, dtype=np.int32).reshape(-1, len(EDGE_CODES) + 2)
    return Graphs(
        _clip(np.array(atoms, dtype=np.int32).reshape(-1, len(ATOM_CODES)), ATOM_CODES),
        _clip(edge_table[:, :-2], EDGE_CODES),
        edge_table[:, -2:].copy(),
        np.array(atom_start),
        np.array(edge_start),
        np.array(fragments, dtype=np.int64),
    )


def heavy_atom_numbers(mol: Chem.Mol) -> dict[int, int]:
    """Number the heavy atoms. RDKit keeps isotopic and stereo-defining hydrogens as atoms."""
    heavy = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetAtomicNum() > 1]
    return {index: node for node, index in enumerate(heavy)}


def _organic_parts(mol: Chem.Mol) -> int:
    parts = Chem.GetMolFrags(mol)
    if len(parts) == 1:
        return 1
    return sum(any(mol.GetAtomWithIdx(i).GetAtomicNum() == 6 for i in part) for part in parts) or 1


def _describe(mol: Chem.Mol) -> tuple[list[list[int]], list[list[int]]]:
    """Return a row of codes for each atom, and codes and both ends for each edge."""
    atoms, edges, cis, centres = [], [], [], set()
    for index in range(mol.GetNumAtoms()):
        atom = mol.GetAtomWithIdx(index)
        hydrogens = atom.GetTotalNumHs(True)
        atoms.append([
            _ELEMENT_CODES.get(atom.GetSymbol(), len(ELEMENTS)),
            atom.GetTotalDegree() - hydrogens,
            atom.GetTotalValence(),
            hydrogens,
            atom.GetIsAromatic(),
            atom.GetFormalCharge() + 1,
            int(atom.GetHybridization()),
            0, 0, 0,
        ])  # fmt: skip
        if atom.GetChiralTag():
            centres.add(index)
    for index in range(mol.GetNumBonds()):
        bond = mol.GetBondWithIdx(index)
        kind, stereo = _BOND_KINDS.get(bond.GetBondType(), 0), 0
        if kind == 1 and bond.GetStereo() in STEREO_BONDS:
            pairs = cis_across_double_bond(bond)
            stereo = 2 if pairs else 1
            cis += [(i, j, 0) for i, j in pairs]
        ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        edges.append([kind, bond.GetIsConjugated(), stereo, 0, 0, 0, *ends])

    rings = mol.GetRingInfo()
    for ring, ring_bonds in zip(rings.AtomRings(), rings.BondRings(), strict=True):
        size = len(ring)
        for rows, members, at in ((atoms, ring, _ATOM_RINGS), (edges, ring_bonds, _EDGE_RINGS)):
            for member in members:
                count, smallest, largest = rows[member][at : at + 3]
                rows[member][at : at + 3] = (
                    count + 1,
                    min(smallest or size, size),
                    max(largest, size),
                )
        if len(centres.intersection(ring)) > 1:
            cis += cis_on_ring(mol, ring)
    edges += [[FIRST_CIS_KIND + separation, 0, 0, 0, 0, 0, i, j] for i, j, separation in cis]

    if mol.GetNumHeavyAtoms() < len(atoms):
        node = heavy_atom_numbers(mol)
        atoms = [atoms[index] for index in node]
        edges = [[*codes, node[i], node[j]] for *codes, i, j in edges if i in node and j in node]
    return atoms, edges


def _clip(values: NDArray[np.int32], codes: dict[str, int]) -> NDArray[np.uint8]:
    return values.clip(0, np.array(list(codes.values())) - 1).astype(np.uint8)


def _ranges(start: NDArray[np.int64], chosen: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """Join the chosen ranges of `start`; return their indices and the new starts."""
    sizes = start[chosen + 1] - start[chosen]
    new_start = np.concatenate([[0], np.cumsum(sizes)])
    return np.arange(new_start[-1]) + np.repeat(start[chosen] - new_start[:-1], sizes), new_start
