"""The shipped property networks: members as they train, and the ensembles that predict."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from qmolprop.nn.batches import GraphBatch, sum_by
from qmolprop.nn.encoders.molecule import AtomEncoder, MoleculeEncoder, soft_maximum
from qmolprop.nn.heads import ProjectedHead, QuantumHead
from qmolprop.pretrained.properties.laws import CONSTANTS, physical_properties

QUBITS, DEPTH = 9, 2
N_BULK = 15  # descriptors in the `bulk` feature set
USUAL_PKA, PKA_UNIT = 6.5, 3.0
# An error of this size in viscosity, vapour pressure, Tb or Tm costs the same in training.
PHYSICAL_UNITS = (0.5, 2.5, 50.0, 100.0)


class BasicityMember(nn.Module):
    """Rows are nitrogens. Each gets its molecule's pKa and acid pKa, as `(pKa - 6.5) / 3`.

    A molecule's pKa is log10 of the sum of 10^pKa over its nitrogens.
    """

    def __init__(self, width: int, n_layers: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.atoms = AtomEncoder(width, n_layers, dropout)
        self.head, self.acid_head = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, batch: GraphBatch) -> Tensor:
        atoms = self.atoms(batch)
        base = _over_sites(self.head(_at_sites(atoms, batch)), batch.row_graph, batch)
        acid = -_over_sites(self.acid_head(atoms) - 0.5, batch.atom_graph, batch)
        return torch.cat([base, acid], dim=1)[batch.row_graph]

    def read(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """Return each nitrogen's embedding, and its own scaled pKa."""
        embedding = _at_sites(self.atoms(batch), batch)
        return embedding, self.head(embedding)


class PhysicalMember(nn.Module):
    """`(rows, 4)` properties in `PHYSICAL_UNITS`, at the temperature in the last descriptor."""

    def __init__(self, width: int, n_layers: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.encoder = MoleculeEncoder(width, n_layers, dropout, N_BULK)
        self.head = nn.Linear(width, len(CONSTANTS))
        nn.init.zeros_(self.head.weight)

    @property
    def atoms(self) -> AtomEncoder:
        return self.encoder.atoms

    def forward(self, batch: GraphBatch) -> Tensor:
        _, constants = self.read(batch._replace(descriptors=batch.descriptors[:, :-1]))
        return _in_units(constants, batch.descriptors[:, -1])

    def read(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """Return each row's embedding, and its constants."""
        embedding = self.encoder(batch)
        return embedding, self.head(embedding)


class QuantumHeads(nn.ModuleList):
    """`(rows, width)` to `(rows, outputs)`, by one circuit for each output."""

    def __init__(self, width: int, n_outputs: int) -> None:
        super().__init__(ProjectedHead(width, QuantumHead(QUBITS, DEPTH)) for _ in range(n_outputs))

    def forward(self, embedding: Tensor) -> Tensor:
        return torch.cat([head(embedding) for head in self], dim=1)


class ThroughLaws(nn.Module):
    """Trains `heads` on rows that hold a fixed embedding and, last, the temperature."""

    def __init__(self, heads: QuantumHeads) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, rows: Tensor) -> Tensor:
        return _in_units(self.heads(rows[:, :-1]), rows[:, -1])


class Ensemble(nn.Module):
    """`(rows, members * (width + outputs))`: all members' embeddings, then all their outputs."""

    def __init__(self, members: list) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)
        self.n_outputs, width = members[0].head.weight.shape
        self.width = width * len(members)
        self.quantum_heads: Any = QuantumHeads(self.width, self.n_outputs)

    def forward(self, batch: GraphBatch) -> Tensor:
        embeddings, outputs = zip(*(m.read(batch) for m in self.members), strict=True)
        return torch.cat([*embeddings, *outputs], dim=1)


def combine_sites(sites: Tensor, molecule: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Return the molecules' scaled pKa, and the share of the protons that each site takes."""
    sharpness = PKA_UNIT * math.log(10)
    total = soft_maximum(sites, molecule, size, sharpness)
    return total, (sharpness * (sites - total[molecule])).exp()


def site_mean(embedding: Tensor, shares: Tensor, molecule: Tensor, size: int) -> Tensor:
    """Return each molecule's embedding: that of its nitrogens, weighted by their `shares`."""
    return sum_by(embedding * shares, molecule, size)


def _at_sites(atoms: Tensor, batch: GraphBatch) -> Tensor:
    return atoms[batch.site - len(batch.edges)]


def _over_sites(values: Tensor, molecule: Tensor, batch: GraphBatch) -> Tensor:
    return combine_sites(values, molecule, len(batch.sizes))[0]


def _in_units(constants: Tensor, temperature_K: Tensor) -> Tensor:
    return physical_properties(constants, temperature_K) / constants.new_tensor(PHYSICAL_UNITS)
