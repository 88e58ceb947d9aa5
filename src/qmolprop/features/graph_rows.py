"""The rows of a table as input to a graph network: molecules, or sites within them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.bonds import Bond, bond_type_name
from qmolprop.chem.standardise import AS_NUMBERED, AS_WRITTEN, Molecule, standardise
from qmolprop.features.graphs import ELEMENTS, Graphs, build_graphs, heavy_atom_numbers

SYMBOLS = (*ELEMENTS, "other")
_BOND_TYPES = np.array([[bond_type_name(a, b) for b in SYMBOLS] for a in SYMBOLS])


@dataclass(frozen=True)
class Sites:
    """A place in each row's graph: an edge or an atom. A bond to hydrogen is at its heavy atom."""

    index: NDArray[np.int64]
    is_atom: NDArray[np.bool_]

    @classmethod
    def at_atoms(cls, atoms: ArrayLike) -> Self:
        index = np.asarray(atoms, dtype=np.int64)
        return cls(index, np.ones(len(index), dtype=bool))

    @classmethod
    def of_pairs(cls, pairs: Sequence[tuple[int, bool]]) -> Self:
        index, is_atom = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls(index, is_atom.astype(bool))


@dataclass(frozen=True)
class GraphRows:
    """Rows that point into `graphs`. It indexes like an array of rows."""

    graphs: Graphs
    graph: NDArray[np.int64]  # (rows,): each row's graph
    descriptors: NDArray[np.float32]  # (rows, k): numbers that go beside the graph
    sites: Sites | None = None

    @classmethod
    def of(cls, graphs: Graphs, graph: ArrayLike, sites: Sites | None = None) -> Self:
        """Return rows with no descriptors."""
        numbers = np.asarray(graph, dtype=np.int64)
        return cls(graphs, numbers, np.empty((len(numbers), 0), dtype=np.float32), sites)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.descriptors.shape

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of heavy atoms in each row's molecule."""
        return self.graphs.sizes[self.graph]

    def __len__(self) -> int:
        return len(self.graph)

    def __getitem__(self, rows: NDArray | slice | tuple) -> Self:
        sites = self.sites and Sites(self.sites.index[rows], self.sites.is_atom[rows])
        return type(self)(self.graphs, self.graph[rows], self.descriptors[rows], sites)

    def with_descriptors(self, descriptors: ArrayLike) -> Self:
        return replace(self, descriptors=np.asarray(descriptors, dtype=np.float32))

    def count_atoms(self, marked: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Return how many of the `marked` rows of `graphs.atoms` each row's molecule has."""
        return np.add.reduceat(marked, self.graphs.atom_start[:-1], dtype=np.int64)[self.graph]

    def end_atoms(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each bond's two rows of `graphs.atoms`; the second is -1 for a hydrogen."""
        assert self.sites is not None
        first = self.graphs.atom_start[self.graph] + self.sites.index
        second, heavy = np.full(len(self), -1), ~self.sites.is_atom
        edge = (self.graphs.edge_start[self.graph] + self.sites.index)[heavy]
        first[heavy], second[heavy] = self.graphs.atom_pairs()[edge].T
        return first, second

    def bond_types(self) -> NDArray[np.str_]:
        """Return each bond's type, such as `C-H`."""
        elements = np.append(self.graphs.atom_codes("element"), ELEMENTS.index("H"))
        first, second = self.end_atoms()
        return _BOND_TYPES[elements[first], elements[second]]


def graph_rows(table: pd.DataFrame, molecules: Iterable[Molecule] = ()) -> GraphRows:
    """Return the rows of a table's `smiles` and any `bond_index`, with each graph built once.

    Those of its `molecules` that are at hand are not parsed again.
    """
    graph, distinct = pd.factorize(table["smiles"])
    of_bonds, at_hand = "bond_index" in table, {m.smiles: m for m in molecules}
    sites: list[list[tuple[int, bool]]] = []

    def mols() -> Iterator[Chem.Mol]:  # lazily: RDKit molecules take far more memory than graphs
        for smiles in progress.track(distinct, "Reading molecules"):
            mol = (at_hand.get(smiles) or standardise(smiles, table_rule(table))).mol
            if of_bonds:
                sites.append(_bond_sites(mol))
            yield mol

    graphs = build_graphs(mols())
    if not of_bonds:
        return GraphRows.of(graphs, graph)
    bonds = zip(graph.tolist(), table["bond_index"].tolist(), strict=True)
    return GraphRows.of(graphs, graph, Sites.of_pairs([sites[g][index] for g, index in bonds]))


def table_rule(table: pd.DataFrame) -> str:
    """Return the rule that gives back the molecules of a table that is already standardised."""
    return AS_NUMBERED if "bond_index" in table else AS_WRITTEN


def distinct_bond_rows(molecules: Sequence[Molecule], graphs: Graphs | None = None) -> GraphRows:
    """Return a row for each distinct bond of each molecule. Give their `graphs`, if at hand."""
    graph: list[int] = []
    pairs: list[tuple[int, bool]] = []
    for number, molecule in enumerate(molecules):
        bonds = molecule.bonds.distinct
        graph += [number] * len(bonds)
        pairs += _sites_of(molecule.mol, bonds)
    if graphs is None:
        graphs = build_graphs(molecule.mol for molecule in molecules)
    return GraphRows.of(graphs, graph, Sites.of_pairs(pairs))


def _sites_of(mol: Chem.Mol, bonds: list[Bond]) -> list[tuple[int, bool]]:
    if mol.GetNumHeavyAtoms() == mol.GetNumAtoms():  # then graph and molecule count alike
        return [(b.begin, True) if b.end is None else (b.bond_index, False) for b in bonds]
    every = _bond_sites(mol)
    return [every[bond.bond_index] for bond in bonds]


def _bond_sites(mol: Chem.Mol) -> list[tuple[int, bool]]:
    """Return the `Sites` entry of each bond of `AddHs(mol)`."""
    atoms = [mol.GetAtomWithIdx(index) for index in range(mol.GetNumAtoms())]
    sites = [(index, False) for index in range(mol.GetNumBonds())]
    node: range | dict[int, int] = range(len(atoms))
    if mol.GetNumHeavyAtoms() < len(atoms):
        node, edge = heavy_atom_numbers(mol), iter(range(len(sites)))
        for index in range(len(sites)):
            bond = mol.GetBondWithIdx(index)
            heavy = [node[i] for i in (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) if i in node]
            sites[index] = (next(edge), False) if len(heavy) == 2 else (heavy[0], True)
    for index, atom in enumerate(atoms):
        if hydrogens := atom.GetTotalNumHs():
            sites += [(node[index], True)] * hydrogens
    return sites
