"""Training one bond network on several levels of theory."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.datasets.xtb_bonds import XTB_ENERGY
from qmolprop.features.crowding import nearby_branches
from qmolprop.features.graph_rows import GraphRows, graph_rows
from qmolprop.features.graphs import ATOM_CODES
from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.network import Network
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, encoder_schedule, predict, torch_device, train
from qmolprop.pretrained.encoder import TARGETS, PretrainedEncoder
from qmolprop.rebuild.bond_levels import COMPOSITE

_CENTRES_KCAL_MOL = {"bde": 93.0, "bdfe": 82.5, COMPOSITE: 93.0}
_SCALE_KCAL_MOL = 15.0
_USUAL_XTB_EXCESS_KCAL_MOL = 24.0
# The offset's own error is about this, so a smaller disagreement tells the DFT level nothing.
_XTB_TOLERANCE_KCAL_MOL = 2.5
_FEW_BRANCHES, _MANY_BRANCHES = 5, 8
# How often an epoch has the molecules that are few but matter.
_REPEATS_BY_SOURCE = {"commercial halides": 3, "halocarbons": 3, "PFAS": 4}
_CROWDED_REPEATS, _ONE_ATOM_REPEATS = 3, 20
_HIDDEN_CODES = [list(ATOM_CODES).index(name) for name in ("degree", "hydrogens")]


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """First `steady_epochs` without xTB at a constant rate; then all levels, as the rate falls."""

    width: int = 128
    n_layers: int = 6
    dropout: float = 0.03
    steady_epochs: int = 42
    falling_epochs: int = 30
    batch_size: int = 256
    learning_rate: float = 4e-3


class Trained(NamedTuple):
    """`xtb_offsets` has xTB less DFT, in kcal/mol, for each row of the corpus that has xTB."""

    encoder: PretrainedEncoder
    xtb_offsets: pd.Series


class XtbOffset(nn.Module):
    """xTB less DFT, from a bond's nearest atoms. It cannot see how branched those are."""

    def __init__(self) -> None:
        super().__init__()
        encoder = BondEncoder(32, 2, 0.0, 0)
        self.network = Network(encoder, nn.Linear(encoder.width, 1))

    def forward(self, batch: GraphBatch) -> Tensor:
        atoms = batch.atoms.clone()
        atoms[:, _HIDDEN_CODES] = 0
        return self.network(batch._replace(atoms=atoms)) / 2


class WithXtb(nn.Module):
    """Adds the xTB energy twice: one output teaches only the offset, the other only the network."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.offset = network, XtbOffset()

    def forward(self, batch: GraphBatch) -> Tensor:
        outputs, offset = self.network(batch), self.offset(batch)
        dft = outputs[:, :1]
        return torch.cat([outputs, dft.detach() + offset, dft + offset.detach()], dim=1)


def train_on_levels(
    corpus: pd.DataFrame, plan: TrainingPlan, *, device: str, seed: int, checkpoints: Path
) -> Trained:
    """Train on the `train` part of `all_levels`. The same call resumes."""
    with seeded(seed):
        encoder = BondEncoder(plan.width, plan.n_layers, plan.dropout, 0)
        network = Network(encoder, OffsetHead(encoder.width, len(_CENTRES_KCAL_MOL)))
        with_xtb = WithXtb(network).to(torch_device(device))
    has_xtb, is_train = corpus[XTB_ENERGY].notna(), corpus["part"] == "train"
    falling = encoder_schedule(plan.falling_epochs, plan.batch_size, plan.learning_rate)
    steady = replace(falling, epochs=plan.steady_epochs, decay=False)
    _run(network, corpus[is_train & ~has_xtb], steady, seed, checkpoints)
    tolerances = (*[0.0] * (len(_CENTRES_KCAL_MOL) + 1), _XTB_TOLERANCE_KCAL_MOL / _SCALE_KCAL_MOL)
    _run(with_xtb, corpus[is_train], replace(falling, tolerances=tolerances), seed + 1, checkpoints)

    offsets = predict(with_xtb.cpu().offset, graph_rows(corpus[has_xtb]))[:, 0]
    offsets = _USUAL_XTB_EXCESS_KCAL_MOL + _SCALE_KCAL_MOL * offsets
    return Trained(_as_encoder(network, plan), pd.Series(offsets, corpus.index[has_xtb]))


def _run(
    network: nn.Module, table: pd.DataFrame, schedule: Schedule, seed: int, checkpoints: Path
) -> None:
    rows = graph_rows(table)
    branches = nearby_branches(rows)
    energies = table[list(_CENTRES_KCAL_MOL)].to_numpy() - list(_CENTRES_KCAL_MOL.values())
    if isinstance(network, WithXtb):
        xtb = table[XTB_ENERGY].to_numpy() - _CENTRES_KCAL_MOL["bde"] - _USUAL_XTB_EXCESS_KCAL_MOL
        # A crowded bond must not teach the offset, which would then explain its weakness away.
        uncrowded = np.where(branches <= _FEW_BRANCHES, xtb, np.nan)
        energies = np.column_stack([energies, uncrowded, xtb])
    lines, units = _repeated(rows, _repeats(table, rows, branches))
    targets = (energies[lines] / _SCALE_KCAL_MOL).astype(np.float32)
    train(
        network, rows[lines], targets, schedule, seed=seed, units=units, checkpoint_dir=checkpoints
    )


def _repeats(table: pd.DataFrame, rows: GraphRows, branches: NDArray) -> NDArray[np.int64]:
    repeats = table["source"].map(_REPEATS_BY_SOURCE).fillna(1).to_numpy(np.int64, copy=True)
    repeats[table[XTB_ENERGY].notna() & (branches >= _MANY_BRANCHES)] = _CROWDED_REPEATS
    repeats[rows.sizes == 1] = _ONE_ATOM_REPEATS  # no other molecule has an atom like theirs
    return repeats


def _repeated(rows: GraphRows, repeats: NDArray) -> tuple[NDArray, NDArray]:
    """Return the lines of an epoch, and for each the copy of a molecule that it is batched with."""
    copies = [np.flatnonzero(repeats > copy) for copy in range(repeats.max())]
    units = [copy * len(rows.graphs) + rows.graph[lines] for copy, lines in enumerate(copies)]
    return np.concatenate(copies), np.concatenate(units)


def _as_encoder(network: Network, plan: TrainingPlan) -> PretrainedEncoder:
    """Keep the DFT outputs."""
    encoder = PretrainedEncoder(plan.width, plan.n_layers, n_members=1)
    encoder.network_ = members = encoder.build().eval()
    members.encoders[0].load_state_dict(network.encoder.state_dict())
    head = network.head.state_dict()
    members.heads[0].load_state_dict({name: value[: len(TARGETS)] for name, value in head.items()})
    members.offset[0] = torch.tensor([_CENTRES_KCAL_MOL[target] for target in TARGETS])
    members.scale[0] = _SCALE_KCAL_MOL
    return encoder
