"""What the property networks read of a molecule, and what they make of it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from rdkit import Chem
from torch import Tensor

from qmolprop.chem.amines import basic_nitrogens
from qmolprop.features.fingerprints import FINGERPRINTS
from qmolprop.features.graph_rows import GraphRows, Sites
from qmolprop.features.graphs import build_graphs
from qmolprop.nn.pooling import sum_by
from qmolprop.nn.training import predict
from qmolprop.pretrained.properties.networks import Ensemble, combine_sites


class PropertyInputs(NamedTuple):
    """A row for each molecule, with its `bulk` descriptors, and one for each basic nitrogen."""

    molecules: GraphRows
    nitrogens: GraphRows

    @classmethod
    def of(cls, mols: Sequence[Chem.Mol]) -> Self:
        graphs, bulk = build_graphs(mols), [FINGERPRINTS["bulk"](mol) for mol in mols]
        pairs = [(number, atom) for number, mol in enumerate(mols) for atom in basic_nitrogens(mol)]
        owners, atoms = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls(
            molecules=GraphRows.of(graphs, np.arange(len(mols))).with_descriptors(np.array(bulk)),
            nitrogens=GraphRows.of(graphs, owners, Sites.at_atoms(atoms)),
        )


class EnsembleOutput(NamedTuple):
    """One ensemble's view of each molecule."""

    vectors: Tensor  # (molecules, width of all members)
    outputs: Tensor  # (molecules, outputs)
    member_outputs: Tensor  # (molecules, members, outputs)


class MoleculeEmbedding(NamedTuple):
    """What the networks make of each molecule, whatever the temperature or the head."""

    molecules: GraphRows
    basicity: EnsembleOutput
    physical: EnsembleOutput
    most_basic_atom: NDArray[np.int64]  # (molecules,), or -1


def run_on_rows(ensemble: Ensemble, rows: GraphRows) -> EnsembleOutput:
    """Return the ensemble's view of each row."""
    shape = len(ensemble.members), ensemble.n_outputs
    width = ensemble.width + len(ensemble.members) * ensemble.n_outputs
    found = torch.from_numpy(predict(ensemble, rows)) if len(rows) else torch.empty(0, width)
    member_outputs = found[:, ensemble.width :].unflatten(1, shape)
    return EnsembleOutput(found[:, : ensemble.width], member_outputs.mean(dim=1), member_outputs)


def run_on_nitrogens(
    ensemble: Ensemble, nitrogens: GraphRows, pka_unit: float
) -> tuple[EnsembleOutput, NDArray[np.int64]]:
    """Return the view of each molecule, and its most basic atom or -1.

    A molecule's vector is that of its nitrogens, weighted by the share of protons that each takes.
    """
    assert nitrogens.sites is not None
    sites, count = run_on_rows(ensemble, nitrogens), len(nitrogens.graphs)
    owner = torch.tensor(nitrogens.graph)
    pka = combine_sites(sites.outputs, owner, count, pka_unit)
    member_pka = combine_sites(sites.member_outputs.flatten(1), owner, count, pka_unit)
    shares = 10 ** (pka_unit * (sites.outputs - pka[owner]))
    # Of equivalent nitrogens the first is named, whatever the rounding errors.
    order = np.lexsort((-nitrogens.sites.index, shares.flatten().numpy().round(3)))
    most_basic = np.full(count, -1)
    most_basic[nitrogens.graph[order]] = nitrogens.sites.index[order]
    vectors = sum_by(sites.vectors * shares, owner, count)
    return EnsembleOutput(vectors, pka, member_pka[:, :, None]), most_basic
