"""The amine paper's graph networks, and the read-out from atoms to molecules or bonds."""

from functools import cache
from importlib import import_module
from types import ModuleType
from unittest.mock import patch

import torch
from torch import Tensor, nn

from qmolprop.errors import InputError, check_choice
from qmolprop.features.graphs import ATOM_CODES, EDGE_CODES
from qmolprop.nn.batches import GraphBatch, OneHot
from qmolprop.nn.encoders.dmpnn import DMPNN
from qmolprop.nn.network import Dropout, Encoder, MLPEncoder
from qmolprop.nn.pooling import mean, pool_atoms, scaled_sum

KINDS = ("dmpnn", "egc", "gat", "gcn", "tcn")
_PAPER_ATOM_CODES = ("element", "degree", "valence", "hydrogens", "aromatic")
_PAPER_EDGE_CODES = ("kind", "conjugated", "stereo", "rings")
_TYPICAL_SIZE = 16  # atoms


@cache
def _geometric() -> ModuleType:
    """Import PyTorch Geometric, which is slow.

    Release 2.8 hands two classes that we do not use to `torch.jit.script`, which torch has dropped.
    """
    with patch.object(torch.jit, "script", lambda unchanged: unchanged, create=True):
        return import_module("torch_geometric.nn")


class ConvolutionStack(nn.Module):
    """`(atoms, width)` from blocks of convolution plus linear skip, LayerNorm, ReLU, dropout."""

    def __init__(
        self,
        kind: str,
        atoms: OneHot,
        edges: OneHot,
        width: int,
        n_layers: int,
        n_heads: int,
        dropout: float,
    ) -> None:
        geometric = _geometric()

        super().__init__()
        if kind != "gcn" and width % n_heads:
            raise InputError(f"The width ({width}) must be a multiple of n_heads ({n_heads}).")
        attention = {"out_channels": width // n_heads, "heads": n_heads, "edge_dim": edges.width}
        layer, options = {
            "egc": (geometric.EGConv, {"out_channels": width, "num_heads": n_heads}),
            "gat": (geometric.GATv2Conv, attention),
            "gcn": (geometric.GraphConv, {"out_channels": width}),
            "tcn": (geometric.TransformerConv, attention),
        }[kind]
        self.atom_codes = atoms
        self.edge_codes = edges if options is attention else None
        inputs = [atoms.width] + [width] * (n_layers - 1)
        self.convolutions = nn.ModuleList(layer(size, **options) for size in inputs)
        self.skips = nn.ModuleList(nn.Linear(size, width) for size in inputs)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in inputs)
        self.dropout = Dropout(dropout)

    def forward(self, batch: GraphBatch) -> Tensor:
        codes, source, target = batch.bonds_only()
        graph = [torch.stack([source, target])]
        if self.edge_codes:
            graph.append(self.edge_codes(codes).repeat(2, 1))
        states = self.atom_codes(batch.atoms)
        for convolve, skip, norm in zip(self.convolutions, self.skips, self.norms, strict=True):
            states = self.dropout(norm(convolve(states, *graph) + skip(states)).relu())
        return states


class GraphEncoder(Encoder):
    """Atom states, read out for each row, joined with its descriptors, then one hidden layer.

    A molecule is the mean and the sum of its atoms, since many properties grow with size. A bond
    is the sum and the product of its ends. With `paper`, the atom and bond features are the amine
    paper's, and a molecule is the mean alone. Descriptors pass through `descriptor_layers` first.
    A module given as `messages` takes the place of the `kind`.
    """

    def __init__(
        self,
        kind: str,
        *,
        width: int,
        n_layers: int,
        n_heads: int,
        dropout: float,
        descriptor_layers: MLPEncoder,
        bond_task: bool,
        paper: bool,
        messages: nn.Module | None = None,
    ) -> None:
        super().__init__()
        if messages is None:
            check_choice("graph network", kind, KINDS)
        atoms = OneHot(ATOM_CODES, _PAPER_ATOM_CODES if paper else None)
        edges = OneHot(EDGE_CODES, _PAPER_EDGE_CODES if paper else None)
        self.messages = messages or (
            DMPNN(atoms, edges, width, n_layers, dropout)
            if kind == "dmpnn"
            else ConvolutionStack(kind, atoms, edges, width, n_layers, n_heads, dropout)
        )
        self.hydrogen = nn.Parameter(torch.zeros(1, width)) if bond_task else None
        self.mean_only = paper and not bond_task
        self.descriptors = descriptor_layers
        joined = width * (1 if self.mean_only else 2) + descriptor_layers.width
        self.mix = MLPEncoder(joined, (width,), dropout)
        self.width = width

    def forward(self, batch: GraphBatch) -> Tensor:
        atoms = self.messages(batch)
        if self.hydrogen is None:
            divisors = [mean] if self.mean_only else [mean, scaled_sum(_TYPICAL_SIZE)]
            rows = pool_atoms(atoms, batch, *divisors).index_select(0, batch.row_graph)
        else:
            n_edges, every = len(batch.edges), torch.arange(len(atoms), device=atoms.device)
            first = atoms[torch.cat([batch.source[:n_edges], every])[batch.site]]
            others = torch.cat([batch.target[:n_edges], torch.full_like(every, len(atoms))])
            second = torch.cat([atoms, self.hydrogen])[others[batch.site]]
            rows = torch.cat([first + second, first * second], dim=1)
        return self.mix(torch.cat([rows, self.descriptors(batch.descriptors)], dim=1))
