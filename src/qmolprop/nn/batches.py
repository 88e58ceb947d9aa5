"""Turn rows of a table into the tensors that an encoder reads."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.features.graph_rows import GraphRows
from qmolprop.features.graphs import FIRST_CIS_KIND

Inputs = NDArray[np.float32] | GraphRows


class BatchSize(NamedTuple):
    atoms: int
    edges: int
    molecules: int
    rows: int


class GraphBatch(NamedTuple):
    """Molecules as one graph. Of 2E directed edges, e and e + E are each other's reverse."""

    atoms: Tensor  # (atoms, codes)
    edges: Tensor  # (E, codes)
    source: Tensor  # (2E,)
    target: Tensor  # (2E,)
    atom_graph: Tensor  # (atoms,): the molecule of each atom
    sizes: Tensor  # (molecules,): atoms in each
    row_graph: Tensor  # (rows,): the molecule of each row
    site: Tensor  # (rows,), if they have sites: a place among the E edges followed by the atoms
    descriptors: Tensor  # (rows, k)
    positions: Tensor  # (atoms, 3), or empty

    def at_sites(self, atoms: Tensor) -> Tensor:
        """Return the `(rows, k)` values of `(atoms, k)`, for rows whose sites are all atoms."""
        return atoms[self.site - len(self.edges)]

    def bonds_only(self) -> tuple[Tensor, Tensor, Tensor]:
        """Return `edges`, `source` and `target` without the edges that mark cis pairs."""
        keep = self.edges[:, 0] < FIRST_CIS_KIND
        both_ways = keep.repeat(2)
        return self.edges[keep], self.source[both_ways], self.target[both_ways]

    @property
    def size(self) -> BatchSize:
        return BatchSize(len(self.atoms), len(self.edges), len(self.sizes), len(self.row_graph))

    def padded(self, size: BatchSize) -> GraphBatch:
        """Fill up to a `size` that is larger in each count. The old rows give what they gave."""
        old = self.size
        there, back = (
            extended(ends, size.edges, old.atoms) for ends in self.source.tensor_split(2)
        )
        site = self.site + (size.edges - old.edges) * (self.site >= old.edges)
        return GraphBatch(
            atoms=extended(self.atoms, size.atoms),
            edges=extended(self.edges, size.edges),
            source=torch.cat([there, back]),
            target=torch.cat([back, there]),
            atom_graph=extended(self.atom_graph, size.atoms, old.molecules),
            sizes=extended(self.sizes, size.molecules, size.atoms - old.atoms),
            row_graph=extended(self.row_graph, size.rows, old.molecules),
            site=extended(site, size.rows, size.edges + old.atoms) if len(site) else site,
            descriptors=extended(self.descriptors, size.rows),
            positions=extended(self.positions, size.atoms if len(self.positions) else 0),
        )


def extended(values: Tensor, length: int, fill: float = 0) -> Tensor:
    """Return `values` followed by rows of `fill`, `length` in all."""
    return torch.cat([values, values.new_full((length - len(values), *values.shape[1:]), fill)])


Batch = Tensor | GraphBatch


def collate(inputs: Inputs, device: torch.device | str = "cpu") -> Batch:
    """Make one batch. A molecule that several rows name is in it once."""
    if not isinstance(inputs, GraphRows):
        return torch.tensor(inputs, device=device)
    distinct, row_graph = np.unique(inputs.graph, return_inverse=True)
    graphs = inputs.graphs.take(distinct)
    sizes, ends = graphs.sizes, graphs.atom_pairs()
    site = np.empty(0, dtype=np.int64)
    if inputs.sites is not None:
        first_atom, first_edge = graphs.atom_start[row_graph], graphs.edge_start[row_graph]
        site = inputs.sites.index + np.where(
            inputs.sites.is_atom, len(ends) + first_atom, first_edge
        )
    arrays = {
        "atoms": graphs.atoms.astype(np.int64),
        "edges": graphs.edges.astype(np.int64),
        "source": ends.T.ravel(),
        "target": ends.T[::-1].ravel(),
        "atom_graph": np.repeat(np.arange(len(graphs)), sizes),
        "sizes": sizes,
        "row_graph": row_graph,
        "site": site,
        "descriptors": inputs.descriptors,
        "positions": np.empty(0, np.float32) if graphs.positions is None else graphs.positions,
    }
    return GraphBatch(
        **{name: torch.tensor(array, device=device) for name, array in arrays.items()}
    )


class OneHot(nn.Module):
    """`(n, columns)` codes to `(n, width)` indicators of the named columns."""

    columns: Tensor
    offsets: Tensor

    def __init__(self, codes: dict[str, int], names: Iterable[str] | None = None) -> None:
        super().__init__()
        names = list(names or codes)
        *offsets, self.width = np.cumsum([0, *(codes[name] for name in names)]).tolist()
        columns = [list(codes).index(name) for name in names]
        self.register_buffer("columns", torch.tensor(columns), persistent=False)
        self.register_buffer("offsets", torch.tensor(offsets), persistent=False)

    def forward(self, codes: Tensor) -> Tensor:
        indicators = torch.zeros(len(codes), self.width, device=codes.device)
        return indicators.scatter_(1, codes[:, self.columns] + self.offsets, 1.0)
