"""The pretrained encoder, which the bond model reads and which other networks start from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.training import predict
from qmolprop.pretrained.shipped import load_shipped
from qmolprop.storage.tree import weights_checksum

TARGETS = ("bde", "bdfe")


class BondEmbedding(NamedTuple):
    """What the encoder makes of some bonds."""

    rows: GraphRows
    vectors: NDArray[np.float32]  # (rows, width of all members)
    member_energies: NDArray[np.float64]  # (rows, members, TARGETS), in kcal/mol


class Members(nn.Module):
    """For each bond, every member's energies and then every member's vector."""

    offset: Tensor
    scale: Tensor

    def __init__(self, width: int, n_layers: int, n_members: int) -> None:
        super().__init__()
        encoders = [BondEncoder(width, n_layers, 0.0, 0) for _ in range(n_members)]
        self.encoders: Any = nn.ModuleList(encoders)
        self.heads: Any = nn.ModuleList(OffsetHead(e.width, len(TARGETS)) for e in encoders)
        # Row m turns member m's outputs into kcal/mol.
        self.register_buffer("offset", torch.zeros(n_members, len(TARGETS)))
        self.register_buffer("scale", torch.ones(n_members, len(TARGETS)))

    def forward(self, batch: GraphBatch) -> Tensor:
        vectors = [encoder(batch) for encoder in self.encoders]
        outputs = [head(vector) for head, vector in zip(self.heads, vectors, strict=True)]
        energies = torch.stack(outputs, dim=1) * self.scale + self.offset
        return torch.cat([energies.flatten(1), *vectors], dim=1)


@dataclass
class PretrainedEncoder:
    """Networks trained on bond energies. Whatever was fitted to their output keeps `checksum`."""

    width: int
    n_layers: int
    n_members: int

    def __post_init__(self) -> None:
        self.network_: Members

    def build(self) -> Members:
        """Return the untrained module."""
        return Members(self.width, self.n_layers, self.n_members)

    @cached_property
    def checksum(self) -> str:
        return weights_checksum({k: v.numpy() for k, v in self.network_.state_dict().items()})

    @property
    def vector_width(self) -> int:
        return sum(encoder.width for encoder in self.network_.encoders)

    def member(self, number: int) -> BondEncoder:
        """Return a member to start another network from. The numbers wrap round."""
        return self.network_.encoders[number % self.n_members]

    def embed(self, rows: GraphRows) -> BondEmbedding:
        """Run every member on these bonds."""
        outputs, vectors = np.hsplit(predict(self.network_, rows), [self.n_members * len(TARGETS)])
        energies = outputs.astype(np.float64).reshape(len(rows), self.n_members, len(TARGETS))
        return BondEmbedding(rows, vectors, energies)


def shipped_encoder() -> PretrainedEncoder:
    """Return the encoder inside the package."""
    return load_shipped("encoder")
