"""The bond model's encoder: gated messages on directed edges, and a vector for every bond."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from qmolprop.features.graphs import ATOM_CODES, EDGE_CODES
from qmolprop.nn.batches import GraphBatch, OneHot
from qmolprop.nn.network import Dropout, Encoder
from qmolprop.nn.pooling import sum_by

_OUTPUT_SCALE = 0.3
_OFFSET_SCALE = 0.2


class GatedLayer(nn.Module):
    """Updates `(2E, width)` edge states from themselves, their reverses and their source atoms."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gate_edge = nn.Linear(2 * width, width)
        self.gate_atom = nn.Linear(width, width, bias=False)
        self.value_edge = nn.Linear(width, width, bias=False)
        self.value_atom = nn.Linear(width, width)
        self.dropout = Dropout(dropout)
        self.output = nn.Linear(width, width, bias=False)

    def forward(self, states: Tensor, batch: GraphBatch) -> Tensor:
        edges = self.norm(states)
        atoms = sum_by(edges, batch.target, len(batch.atoms))
        gate = self._gate_of_pairs(edges)
        gate += self.gate_atom(atoms).index_select(0, batch.source)
        value = self.value_atom(atoms).index_select(0, batch.source)
        value.addmm_(edges, self.value_edge.weight.T.to(edges.dtype))
        return torch.addmm(states, self.dropout(silu(gate) * value), self.output.weight.T)

    def _gate_of_pairs(self, edges: Tensor) -> Tensor:
        """Apply `gate_edge` to each edge beside its reverse.

        A pair's sum and difference give both its directions, with half the products.
        """
        there, back = edges.tensor_split(2)
        own, reverse = self.gate_edge.weight.T.tensor_split(2)
        even = torch.addmm(self.gate_edge.bias, there + back, own + reverse, alpha=0.5)
        odd = (there - back) @ (own - reverse)
        return torch.cat([even.add(odd, alpha=0.5), even.sub(odd, alpha=0.5)])


class GatedEdges(nn.Module):
    """Returns `(2E, width)` edge states and `(atoms, 2 width)` atom states."""

    def __init__(self, width: int, n_layers: int, dropout: float) -> None:
        super().__init__()
        self.atom_codes, self.edge_codes = OneHot(ATOM_CODES), OneHot(EDGE_CODES)
        self.atom, self.source, self.target, self.edge = (
            nn.Linear(codes.width, width) for codes in [self.atom_codes] * 3 + [self.edge_codes]
        )
        for embedding in (self.atom, self.source, self.target, self.edge):
            nn.init.normal_(embedding.weight, std=0.2)
        self.layers = nn.ModuleList(GatedLayer(width, dropout) for _ in range(n_layers))
        self.edge_norm, self.atom_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        atoms = self.atom_codes(batch.atoms)
        states = self.edge(self.edge_codes(batch.edges)).repeat(2, 1)
        states += self.source(atoms).index_select(0, batch.source)
        states += self.target(atoms).index_select(0, batch.target)
        for layer in self.layers:
            states = layer(states, batch)
        states = self.edge_norm(states)
        incoming = sum_by(states, batch.target, len(atoms))
        return states, torch.cat([self.atom_norm(self.atom(atoms)), incoming], dim=1)


class BondEncoder(Encoder):
    """Reads a bond between heavy atoms from its two directions, and an X-H bond from its atom."""

    def __init__(self, width: int, n_layers: int, dropout: float, n_descriptors: int) -> None:
        super().__init__()
        self.width = 3 * width // 2
        self.messages = GatedEdges(width, n_layers, dropout)
        self.heavy_bond = nn.Linear(2 * width, self.width)
        self.hydrogen_bond = nn.Linear(2 * width, self.width)
        self.descriptors = nn.Linear(n_descriptors, self.width) if n_descriptors else None
        self.gate = nn.Linear(self.width, self.width)
        self.value = nn.Linear(self.width, self.width, bias=False)
        self.output = nn.Linear(self.width, self.width, bias=False)

    def forward(self, batch: GraphBatch) -> Tensor:
        edges, atoms = self.messages(batch)
        there, back = edges.tensor_split(2)
        heavy = self.heavy_bond(torch.cat([there + back, there * back], dim=1))
        bonds = torch.cat([heavy, self.hydrogen_bond(atoms)]).index_select(0, batch.site)
        if self.descriptors:
            bonds = bonds + self.descriptors(batch.descriptors)
        return bonds + self.output(silu(self.gate(bonds)) * self.value(bonds))


class OffsetHead(nn.Linear):
    """A linear head whose later outputs are offsets from the first, so all teach the first."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):  # bfloat16 has too few digits for an energy
            outputs = _OUTPUT_SCALE * super().forward(input.to(self.weight.dtype))
        first = outputs[:, :1]
        return torch.cat([first, first + _OFFSET_SCALE * outputs[:, 1:]], dim=1)

    @torch.no_grad()
    def set_outputs(self, weights: Tensor, biases: Tensor) -> None:
        """Make the outputs `input @ weights.T + biases`."""
        for parameter, values in ((self.weight, weights), (self.bias, biases)):
            offsets = (values[1:] - values[0]) / _OFFSET_SCALE
            parameter[:] = torch.cat([values[:1], offsets]) / _OUTPUT_SCALE
