"""Read-outs that turn the bond model's atom states into a molecule's properties."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.gated import GatedEdges
from qmolprop.nn.network import Encoder
from qmolprop.nn.pooling import mean, pool_atoms, scaled_sum, soft_maximum

SITE_SHARPNESS = 6.0  # about ln 10 times the spread of pKa values, whose sites combine so
_USUAL_SIZE = 10


class AtomEncoder(nn.Module):
    """`(atoms, width)`. Its `messages` have the shape of the bond model's, and start from them."""

    def __init__(self, width: int, n_layers: int, dropout: float) -> None:
        super().__init__()
        self.messages = GatedEdges(width, n_layers, dropout)
        self.output = nn.Linear(2 * width, width)

    def forward(self, batch: GraphBatch) -> Tensor:
        return silu(self.output(self.messages(batch)[1]))


class MoleculeEncoder(Encoder):
    """The sum and mean over atoms, mixed with the descriptors, then `n_sites` further numbers.

    Each of those is a soft maximum over the atoms other than carbon, for a property that one site
    decides.
    """

    def __init__(
        self, width: int, n_layers: int, dropout: float, n_descriptors: int = 0, n_sites: int = 0
    ) -> None:
        super().__init__()
        self.width = width + n_sites
        self.atoms = AtomEncoder(width, n_layers, dropout)
        self.pooled = nn.Linear(2 * width, width)
        self.descriptors = nn.Linear(n_descriptors, width) if n_descriptors else None
        self.gate, self.value = nn.Linear(width, width), nn.Linear(width, width)
        self.output = nn.Linear(width, width, bias=False)
        self.sites = nn.Linear(width, n_sites) if n_sites else None

    def forward(self, batch: GraphBatch) -> Tensor:
        atoms, count = self.atoms(batch), len(batch.sizes)
        pooled = pool_atoms(atoms, batch, scaled_sum(_USUAL_SIZE), mean)
        rows = self.pooled(pooled)[batch.row_graph]
        if self.descriptors:
            rows = rows + self.descriptors(batch.descriptors)
        rows = rows + self.output(silu(self.gate(rows)) * self.value(rows))
        if not self.sites:
            return rows
        # Carbons stay at a low floor, so that a hydrocarbon has a value too.
        sites = self.sites(atoms).masked_fill(batch.atoms[:, :1] == 0, -1.5)
        strongest = soft_maximum(sites, batch.atom_graph, count, SITE_SHARPNESS)
        return torch.cat([rows, strongest[batch.row_graph]], dim=1)


class PooledMessages(nn.Module):
    """`(rows, width)`: the messages that the atoms receive, over the root of their number."""

    def __init__(self, messages: GatedEdges) -> None:
        super().__init__()
        self.messages = messages

    def forward(self, batch: GraphBatch) -> Tensor:
        _, atoms = self.messages(batch)
        _, incoming = atoms.chunk(2, dim=1)
        return pool_atoms(incoming, batch, torch.sqrt)[batch.row_graph]
