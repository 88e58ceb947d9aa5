"""The property network. A row of its input is a whole molecule, or one basic or acidic site."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from rdkit import Chem
from torch import Tensor, nn
from torch.nn.functional import silu

from qmolprop.chem.ionisation import acidic_sites, basic_sites
from qmolprop.features.bulk import BULK, bulk_descriptors
from qmolprop.features.graph_rows import GraphRows, Sites
from qmolprop.features.graphs import build_graphs
from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.molecule import MoleculeEncoder
from qmolprop.nn.heads import QuantumHeads
from qmolprop.nn.pooling import soft_maximum
from qmolprop.pretrained.heads import DEPTH, QUBITS
from qmolprop.pretrained.properties.laws import Laws
from qmolprop.pretrained.properties.table import STRONGEST_ACID, STRONGEST_BASE, Property

# The descriptor after `BULK` is a row's kind. It is also the sign of a strong site's pKa.
KIND = len(BULK)
WHOLE, BASE, ACID = 0, 1, -1
SITE_KINDS = {STRONGEST_BASE: BASE, STRONGEST_ACID: ACID}
_ROW_NAMES = {WHOLE: "whole", BASE: "base", ACID: "acid"}
PKA_SCALE = 3.0  # a site's pKa is its property's `usual` plus this times its output


def property_rows(mols: Iterable[Chem.Mol]) -> GraphRows:
    """Return a row for each molecule, and after these a row for each site."""
    sites: list[tuple[int, int, int]] = []

    def noting_sites() -> Iterator[Chem.Mol]:
        for number, mol in enumerate(mols):
            sites.extend((number, atom, BASE) for atom in basic_sites(mol))
            sites.extend((number, atom, ACID) for atom in acidic_sites(mol))
            yield mol

    graphs = build_graphs(noting_sites())
    wholes = [(number, 0, WHOLE) for number in range(len(graphs))]
    owner, atom, kind = np.array(wholes + sites, dtype=np.int64).reshape(-1, 3).T
    rows = GraphRows.of(graphs, owner, Sites.at_atoms(atom))
    return rows.with_descriptors(np.column_stack([bulk_descriptors(graphs)[owner], kind]))


class Reading(NamedTuple):
    """What the network reads from each row. A site's row has no use for the laws' inputs."""

    outputs: Tensor  # (rows, output_names)
    disagreements: Tensor  # (rows, properties): between its teachers, in error units
    vectors: Tensor  # (rows, width)


class PropertyNetwork(nn.Module):
    """`(rows, columns)`, which `split` takes apart."""

    bulk_weights: Tensor

    def __init__(
        self, properties: Sequence[Property], width: int, n_layers: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.laws = Laws(properties)
        self.site_properties = [p for p in properties if p.law in SITE_KINDS]
        self.properties = [*self.laws.properties, *self.site_properties]
        self.output_names = [*self.laws.outputs, *(p.name for p in self.site_properties)]
        self.encoder = MoleculeEncoder(width, n_layers, dropout, len(BULK))
        self.site_kind = nn.Linear(1, width)
        self.site_gate, self.site_value = nn.Linear(width, width), nn.Linear(width, width)
        self.site_output = nn.Linear(width, width, bias=False)
        self.head = nn.Linear(width, len(self.output_names))
        self.disagreement = nn.Linear(width, len(self.properties))
        for layer in (self.head, self.disagreement):
            nn.init.zeros_(layer.weight)
        self.quantum_heads: Any = nn.ModuleDict()
        for kind, name in _ROW_NAMES.items():
            n_outputs = len(self.output_columns(kind))
            self.quantum_heads[name] = QuantumHeads(width, n_outputs, QUBITS, DEPTH)
        weights = nn.functional.pad(self.laws.bulk_weights(), (0, len(self.site_properties)))
        self.register_buffer("bulk_weights", weights)

    def forward(self, batch: GraphBatch) -> Tensor:
        bulk, kind = batch.descriptors[:, :KIND], batch.descriptors[:, KIND : KIND + 1]
        atoms = self.encoder.atoms(batch)
        wholes = self.encoder.read(atoms, batch._replace(descriptors=bulk))
        sites = batch.at_sites(atoms) + self.site_kind(kind)
        sites = sites + self.site_output(silu(self.site_gate(sites)) * self.site_value(sites))
        vectors = torch.where(kind == WHOLE, wholes, sites)
        with torch.autocast("cpu", enabled=False):  # bfloat16 has too few digits for the laws
            vectors = vectors.float()
            outputs = self.head(vectors) + bulk @ self.bulk_weights
            return torch.cat([outputs, self.disagreement(vectors), vectors], dim=1)

    def split(self, columns: Tensor) -> Reading:
        n_outputs = len(self.output_names)
        return Reading(*columns.tensor_split([n_outputs, n_outputs + len(self.properties)], dim=1))

    def output_columns(self, kind: int) -> list[int]:
        """Return the outputs that have a meaning for this kind of row."""
        kinds = [WHOLE] * len(self.laws.outputs) + [SITE_KINDS[p.law] for p in self.site_properties]
        return [column for column, own in enumerate(kinds) if own == kind]

    def quantum_heads_of(self, kind: int) -> QuantumHeads:
        """Return the heads that read `output_columns`, less `bulk_outputs`, from the vectors."""
        return self.quantum_heads[_ROW_NAMES[kind]]

    def bulk_outputs(self, rows: GraphRows, kind: int) -> Tensor:
        """Return the part of `output_columns` that is not read from the vectors."""
        bulk = torch.tensor(rows.descriptors[:, :KIND])
        return bulk @ self.bulk_weights[:, self.output_columns(kind)]

    def site_pkas(self, outputs: Tensor, of: Property) -> Tensor:
        """Return each row's own pKa, which has a meaning for the sites of that property's kind."""
        return of.usual + PKA_SCALE * outputs[:, self.output_names.index(of.name)]


def combined_pka(site_pkas: Tensor, molecule: Tensor, size: int, kind: int) -> Tensor:
    """Return each molecule's pKa: any of its sites can take the proton, or lose it."""
    return kind * soft_maximum(kind * site_pkas[:, None], molecule, size, math.log(10))[:, 0]
