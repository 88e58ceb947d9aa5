"""PaiNN (Schutt, Unke and Gastegger, 2021) on heavy atoms: scalar and vector states in 3D."""

import math

import torch
from torch import Tensor, nn

from qmolprop.features.graphs import ATOM_CODES
from qmolprop.nn.batches import GraphBatch, OneHot
from qmolprop.nn.pooling import sum_by

_CUTOFF_ANGSTROM = 4.0
_RADIAL_FUNCTIONS = 16


class Interaction(nn.Module):
    """One message and one update, of `(atoms, width)` scalars and `(atoms, 3, width)` vectors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filter = nn.Linear(_RADIAL_FUNCTIONS, 3 * width, bias=False)
        self.message, self.update = (
            nn.Sequential(nn.Linear(size, width), nn.SiLU(), nn.Linear(width, 3 * width))
            for size in (width, 2 * width)
        )
        self.mix = nn.Linear(width, 2 * width, bias=False)

    def forward(
        self, scalars: Tensor, vectors: Tensor, pairs: Tensor, radial: Tensor, directions: Tensor
    ) -> tuple[Tensor, Tensor]:
        source, target = pairs
        plain, along, carried = (self.message(scalars)[source] * self.filter(radial)).chunk(3, 1)
        arrows = along[:, None] * directions[:, :, None] + carried[:, None] * vectors[source]
        scalars = scalars + sum_by(plain, target, len(scalars))
        vectors = vectors.index_add(0, target, arrows)
        u, v = self.mix(vectors).chunk(2, dim=2)
        lengths = (v.square().sum(dim=1) + 1e-6).sqrt()
        plain, product, gate = self.update(torch.cat([scalars, lengths], dim=1)).chunk(3, dim=1)
        return scalars + plain + product * (u * v).sum(dim=1), vectors + gate[:, None] * u


class PaiNN(nn.Module):
    """`(atoms, width)` states that no rotation, reflection or shift of the positions changes.

    In training each coordinate is moved by normal noise of `jitter` angstrom, as augmentation.
    """

    def __init__(self, width: int, n_layers: int, jitter: float) -> None:
        super().__init__()
        self.jitter = jitter
        self.codes = OneHot(ATOM_CODES)
        self.embedding = nn.Linear(self.codes.width, width)
        self.layers = nn.ModuleList(Interaction(width) for _ in range(n_layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, batch: GraphBatch) -> Tensor:
        positions = batch.positions
        if self.training:
            positions = positions + self.jitter * torch.randn_like(positions)
        pairs = _pairs_within_molecules(batch)
        offsets = positions[pairs[0]] - positions[pairs[1]]
        distances = offsets.norm(dim=1, keepdim=True)
        near = (pairs[0] != pairs[1]) & (distances[:, 0] < _CUTOFF_ANGSTROM)
        pairs, offsets, distances = pairs[:, near], offsets[near], distances[near].clamp(min=0.1)
        phases = math.pi * distances / _CUTOFF_ANGSTROM
        harmonics = torch.arange(1, _RADIAL_FUNCTIONS + 1, device=positions.device)
        radial = (harmonics * phases).sin() / distances * (1 + phases.cos())
        scalars = self.embedding(self.codes(batch.atoms))
        vectors = scalars.new_zeros(len(scalars), 3, scalars.shape[1])
        for layer in self.layers:
            scalars, vectors = layer(scalars, vectors, pairs, radial, offsets / distances)
        return self.norm(scalars)


def _pairs_within_molecules(batch: GraphBatch) -> Tensor:
    """Return `(2, pairs)`: every atom with every atom of its molecule."""
    partners = batch.sizes[batch.atom_graph]
    source = torch.repeat_interleave(partners)
    place = (
        torch.arange(len(source), device=source.device) - (partners.cumsum(0) - partners)[source]
    )
    first = (batch.sizes.cumsum(0) - batch.sizes)[batch.atom_graph]
    return torch.stack([source, first[source] + place])
