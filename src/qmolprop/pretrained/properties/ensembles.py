"""Stored property models of the kind `property-predictor`: two ensembles, and five properties.

They open and predict. Nothing trains one.
"""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from rdkit import Chem
from torch import Tensor, nn

from qmolprop.chem.amines import basic_nitrogens
from qmolprop.features.fingerprints import FINGERPRINTS
from qmolprop.features.graph_rows import GraphRows, Sites
from qmolprop.features.graphs import build_graphs
from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.molecule import AtomEncoder, MoleculeEncoder
from qmolprop.nn.heads import QuantumHeads, set_noise
from qmolprop.nn.training import predict
from qmolprop.pretrained.heads import DEFAULT_HEAD, DEPTH, QUBITS, Head
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding, Part
from qmolprop.pretrained.properties.network import BASE, PKA_SCALE, WHOLE
from qmolprop.pretrained.properties.predictor import Outputs, PropertyPredictor, Queries, Values
from qmolprop.pretrained.properties.table import PKA

_N_DESCRIPTORS = 15  # of the `bulk` feature set


class _BasicityMember(nn.Module):
    def __init__(self, width: int, n_layers: int) -> None:
        super().__init__()
        self.atoms = AtomEncoder(width, n_layers, 0.0)
        self.head, self.acid_head = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, batch: GraphBatch) -> Tensor:
        return batch.at_sites(self.atoms(batch))


class _PhysicalMember(nn.Module):
    def __init__(self, width: int, n_layers: int, n_outputs: int) -> None:
        super().__init__()
        self.encoder = MoleculeEncoder(width, n_layers, 0.0, _N_DESCRIPTORS)
        self.head = nn.Linear(width, n_outputs)

    def forward(self, batch: GraphBatch) -> Tensor:
        return self.encoder(batch)


class _Ensemble(nn.Module):
    """`(rows, members * (width + outputs))`: all members' vectors, then all their outputs."""

    def __init__(self, members: list) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)
        self.n_outputs, width = members[0].head.weight.shape
        self.width = width * len(members)
        self.quantum_heads: Any = QuantumHeads(self.width, self.n_outputs, QUBITS, DEPTH)

    def forward(self, batch: GraphBatch) -> Tensor:
        vectors = [member(batch) for member in self.members]
        outputs = [m.head(vector) for m, vector in zip(self.members, vectors, strict=True)]
        return torch.cat([*vectors, *outputs], dim=1)

    def part(self, kind: int, rows: GraphRows) -> Part:
        """In place of disagreements, it has each member's outputs."""
        shape = len(self.members), self.n_outputs
        width = self.width + len(self.members) * self.n_outputs
        found = torch.from_numpy(predict(self, rows)) if len(rows) else torch.empty(0, width)
        each = found[:, self.width :].unflatten(1, shape)
        return Part(kind, rows, found[:, : self.width], each.mean(dim=1), each)


class _Ensembles(nn.Module):
    def __init__(self, basicity: _Ensemble, physical: _Ensemble) -> None:
        super().__init__()
        self.basicity, self.physical = basicity, physical

    def quantum_heads_of(self, kind: int) -> QuantumHeads:
        return (self.physical if kind == WHOLE else self.basicity).quantum_heads


@dataclass(kw_only=True)
class EnsemblePredictor(PropertyPredictor):
    n_members: tuple[int, int]  # for the pKa, and for the rest

    def __post_init__(self) -> None:
        super().__post_init__()
        self.bulk_offset_: NDArray[np.float32]
        self.bulk_scale_: NDArray[np.float32]

    def build(self) -> nn.Module:
        size, (n_basicity, n_physical) = (self.width, self.n_layers), self.n_members
        basicity = [_BasicityMember(*size) for _ in range(n_basicity)]
        physical = [_PhysicalMember(*size, len(self.laws.outputs)) for _ in range(n_physical)]
        return _Ensembles(_Ensemble(basicity), _Ensemble(physical))

    def embed(self, mols: Iterable[Chem.Mol]) -> MoleculeEmbedding:
        mols = list(mols)
        graphs, bulk = build_graphs(mols), np.array([FINGERPRINTS["bulk"](mol) for mol in mols])
        scaled = ((bulk.astype(np.float32) - self.bulk_offset_) / self.bulk_scale_).clip(-6, 6)
        molecules = GraphRows.of(graphs, np.arange(len(mols))).with_descriptors(scaled)
        pairs = [(number, atom) for number, mol in enumerate(mols) for atom in basic_nitrogens(mol)]
        owners, atoms = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        nitrogens = GraphRows.of(graphs, owners, Sites.at_atoms(atoms))
        wholes = self.network_.physical.part(WHOLE, molecules)
        bases = self.network_.basicity.part(BASE, nitrogens)
        return MoleculeEmbedding(molecules, {WHOLE: wholes, BASE: bases})

    @torch.no_grad()
    def outputs(self, embedding: MoleculeEmbedding, head: Head = DEFAULT_HEAD) -> Outputs:
        """The quantum head reads a molecule's pKa, and all its sites shift alike."""
        if not head.is_quantum:
            return super().outputs(embedding, head)
        found = {}
        for kind, part in embedding.parts.items():
            heads = copy.deepcopy(self.network_.quantum_heads_of(kind))
            set_noise(heads, head.noise)
            found[kind] = heads(part.by_molecule(part.vectors))
        bases = embedding.parts[BASE]
        shifts = found[BASE] - bases.combined(PKA_SCALE * bases.outputs[:, 0])[:, None] / PKA_SCALE
        return found | {BASE: bases.outputs + shifts[bases.rows.graph]}

    def _consensus(self, queries: Queries) -> tuple[Values, Values]:
        wholes, bases = (queries.embedding.parts[kind] for kind in (WHOLE, BASE))
        each = self._law_values(
            wholes.disagreements[queries.molecule], queries.temperature_K[:, None]
        )
        pkas = [
            bases.combined(PKA_SCALE * member[:, 0]) for member in bases.disagreements.unbind(1)
        ]
        each[PKA] = torch.stack(pkas, dim=1).double().numpy()[queries.molecule]
        centres = {name: values.mean(axis=1) for name, values in each.items()}
        centres[PKA] = self.values(queries)[PKA]
        return centres, {name: values.std(axis=1, ddof=1) for name, values in each.items()}
