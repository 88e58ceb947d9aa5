"""The shipped bond model as one module: its members, its signs of doubt, and its quantum heads."""

from typing import Any

import torch
from torch import Tensor, nn

from qmolprop.nn.batches import GraphBatch, sum_by
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.heads import ProjectedHead, QuantumHead

SIGNS_OF_DOUBT = ("usual_error", "disagreement", "molecule_disagreement", "novelty")
QUBITS, DEPTH = 9, 2


class Joined(nn.ModuleList):
    """`(rows, members * width)`: every member's vector for each bond."""

    def forward(self, batch: GraphBatch) -> Tensor:
        return torch.cat([encoder(batch) for encoder in self], dim=1)


class BondEnsemble(nn.Module):
    """For each bond: BDE and BDFE in kcal/mol, then `SIGNS_OF_DOUBT`, then the embedding.

    `usual_error` is what a small head expects, from the errors on training bonds. `novelty` is the
    Mahalanobis distance of the embedding from theirs.
    """

    offset: Tensor
    scale: Tensor
    centre: Tensor
    whitening: Tensor

    def __init__(self, width: int, n_layers: int, n_members: int, n_components: int = 96) -> None:
        super().__init__()
        encoders = [BondEncoder(width, n_layers, 0.0, 0) for _ in range(n_members)]
        self.encoders: Any = Joined(encoders)
        self.heads = nn.ModuleList(OffsetHead(encoder.width, 2) for encoder in encoders)
        joined = sum(encoder.width for encoder in encoders)
        self.usual_error = nn.Sequential(
            nn.Linear(joined, 32), nn.SiLU(), nn.Linear(32, 1), nn.Softplus()
        )
        self.quantum_heads = nn.ModuleList(
            ProjectedHead(joined, QuantumHead(QUBITS, DEPTH)) for _ in range(2)
        )
        # Row m turns member m's outputs into kcal/mol, and the last row the quantum heads'.
        self.register_buffer("offset", torch.zeros(n_members + 1, 2))
        self.register_buffer("scale", torch.ones(n_members + 1, 2))
        self.register_buffer("centre", torch.zeros(joined))
        self.register_buffer("whitening", torch.zeros(joined, n_components))
        self.quantum = False

    def forward(self, batch: GraphBatch) -> Tensor:
        embedding = self.encoders(batch)
        parts = embedding.chunk(len(self.heads), dim=1)
        outputs = [head(part) for head, part in zip(self.heads, parts, strict=True)]
        each = torch.stack(outputs, dim=1) * self.scale[:-1] + self.offset[:-1]
        energies = each.mean(dim=1)
        disagreement = (each[:, :, :1] - energies[:, None, :1]).abs().mean(dim=1)
        totals = sum_by(
            nn.functional.pad(disagreement, (0, 1), value=1), batch.row_graph, len(batch.sizes)
        )
        in_molecule = (totals[:, :1] / totals[:, 1:])[batch.row_graph]
        novelty = (
            ((embedding - self.centre) @ self.whitening).square().mean(dim=1, keepdim=True).sqrt()
        )
        if self.quantum:
            sums = torch.cat([head(embedding) for head in self.quantum_heads], dim=1)
            energies = sums * self.scale[-1] + self.offset[-1]
        doubts = self.usual_error(embedding), disagreement, in_molecule, novelty
        return torch.cat([energies, *doubts, embedding], dim=1)
