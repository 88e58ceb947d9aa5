"""The property networks: members as they train, and the ensembles that predict."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.molecule import AtomEncoder, MoleculeEncoder
from qmolprop.nn.heads import QuantumHeads
from qmolprop.nn.pooling import soft_maximum
from qmolprop.pretrained.heads import DEPTH, QUBITS
from qmolprop.pretrained.properties.laws import Laws

N_BULK = 15  # descriptors in the `bulk` feature set


class BasicityMember(nn.Module):
    """Rows are nitrogens. Each gets its molecule's pKa and acid pKa, in units of `pka_unit`.

    A molecule's pKa is log10 of the sum of 10^pKa over its nitrogens.
    """

    def __init__(self, width: int, n_layers: int, pka_unit: float) -> None:
        super().__init__()
        self.pka_unit = pka_unit
        self.atoms = AtomEncoder(width, n_layers, 0.0)
        self.head, self.acid_head = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, batch: GraphBatch) -> Tensor:
        atoms, count = self.atoms(batch), len(batch.sizes)
        base = combine_sites(
            self.head(batch.at_sites(atoms)), batch.row_graph, count, self.pka_unit
        )
        acid = -combine_sites(self.acid_head(atoms) - 0.5, batch.atom_graph, count, self.pka_unit)
        return torch.cat([base, acid], dim=1)[batch.row_graph]

    def embed(self, batch: GraphBatch) -> Tensor:
        """Return each nitrogen's vector, from which `head` reads its own pKa."""
        return batch.at_sites(self.atoms(batch))


class PhysicalMember(nn.Module):
    """`(rows, properties)` in their error units, at the temperature in the last descriptor."""

    def __init__(self, width: int, n_layers: int, laws: Laws) -> None:
        super().__init__()
        self.laws = laws
        self.encoder = MoleculeEncoder(width, n_layers, 0.0, N_BULK)
        self.head = nn.Linear(width, len(laws.outputs))
        nn.init.zeros_(self.head.weight)

    @property
    def atoms(self) -> AtomEncoder:
        return self.encoder.atoms

    def forward(self, batch: GraphBatch) -> Tensor:
        bulk, temperature_K = batch.descriptors[:, :N_BULK], batch.descriptors[:, N_BULK]
        outputs = self.head(self.embed(batch._replace(descriptors=bulk)))
        return self.laws.in_error_units(outputs, temperature_K)

    def embed(self, batch: GraphBatch) -> Tensor:
        """Return each molecule's vector, from which `head` reads the inputs of the laws."""
        return self.encoder(batch)


class Ensemble(nn.Module):
    """`(rows, members * (width + outputs))`: all members' vectors, then all their outputs."""

    def __init__(self, members: list) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)
        self.n_outputs, width = members[0].head.weight.shape
        self.width = width * len(members)
        self.quantum_heads: Any = QuantumHeads(self.width, self.n_outputs, QUBITS, DEPTH)

    def forward(self, batch: GraphBatch) -> Tensor:
        vectors = [member.embed(batch) for member in self.members]
        outputs = [m.head(vector) for m, vector in zip(self.members, vectors, strict=True)]
        return torch.cat([*vectors, *outputs], dim=1)


class PropertyNetworks(nn.Module):
    """One ensemble for the pKa, and one for the properties of the whole molecule."""

    def __init__(self, basicity: Ensemble, physical: Ensemble) -> None:
        super().__init__()
        self.basicity, self.physical = basicity, physical


def combine_sites(sites: Tensor, molecule: Tensor, size: int, pka_unit: float) -> Tensor:
    """Return log10 of the sum of 10^pKa over each molecule's sites, all in units of `pka_unit`."""
    return soft_maximum(sites, molecule, size, pka_unit * math.log(10))
