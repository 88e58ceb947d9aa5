"""Training teachers on several levels of theory, and one small student on what they predict."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.datasets.xtb_bonds import XTB_ENERGY
from qmolprop.features.crowding import nearby_branches
from qmolprop.features.graph_rows import GraphRows
from qmolprop.features.graphs import ATOM_CODES
from qmolprop.nn.batches import GraphBatch
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.network import Network
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import encoder_schedule, predict, repeated, torch_device, train
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.encoder import TARGETS, PretrainedEncoder
from qmolprop.rebuild.bond_levels import COMPOSITE
from qmolprop.rebuild.bond_transfer import TAUGHT

_CENTRES_KCAL_MOL = {"bde": 93.0, "bdfe": 82.5, COMPOSITE: 93.0}
_SCALE_KCAL_MOL = 15.0
_USUAL_XTB_EXCESS_KCAL_MOL = 24.0
# The offset's own error is about this, so a smaller disagreement tells the DFT level nothing.
_XTB_TOLERANCE_KCAL_MOL = 2.5
_FEW_BRANCHES, _MANY_BRANCHES = 5, 8
# How often an epoch has the molecules that are few but matter.
_REPEATS_BY_SOURCE = {"commercial halides": 3, "halocarbons": 3, "PFAS": 4}
_CROWDED_REPEATS, _ONE_ATOM_REPEATS = 3, 20


@dataclass(frozen=True, kw_only=True)
class NetworkPlan:
    width: int
    dropout: float
    epochs: int
    batch_size: int
    learning_rate: float
    n_layers: int = 6


_TEACHER = NetworkPlan(width=128, dropout=0.04, epochs=60, batch_size=256, learning_rate=3e-3)
_STUDENT = NetworkPlan(width=128, dropout=0.0, epochs=7, batch_size=512, learning_rate=1.5e-3)


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """The student ships. It starts from the first teacher, which must have its size.

    `n_small` is as `transfer_bonds` takes it.
    """

    teachers: tuple[NetworkPlan, ...] = (_TEACHER,) * 4
    student: NetworkPlan = _STUDENT
    n_small: int = 400_000


class Trained(NamedTuple):
    """`table` has gained the teachers' labels, and two columns in kcal/mol.

    These are `xtb_offset`, which is xTB less DFT, and the teachers' `disagreement` on the BDE.
    """

    encoder: PretrainedEncoder
    table: pd.DataFrame


class XtbOffset(nn.Module):
    """xTB less DFT, from a bond's nearest atoms. It cannot see how branched those are."""

    is_seen: Tensor

    def __init__(self) -> None:
        super().__init__()
        encoder = BondEncoder(32, 2, 0.0, 0)
        self.network = Network(encoder, nn.Linear(encoder.width, 1))
        is_seen = [name not in ("degree", "hydrogens") for name in ATOM_CODES]
        self.register_buffer("is_seen", torch.tensor(is_seen))

    def forward(self, batch: GraphBatch) -> Tensor:
        return self.network(batch._replace(atoms=batch.atoms * self.is_seen)) / 2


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
    table: pd.DataFrame,
    rows: GraphRows,
    is_rare: NDArray[np.bool_],
    plan: TrainingPlan,
    *,
    device: str,
    seed: int,
    checkpoints: Path,
) -> Trained:
    """Train on the `rows` of `all_levels` and `transfer_bonds`, joined. The same call resumes.

    A rare bond's composite value trains the DFT output too, which nothing else would tie down.
    """
    fit = partial(_fit, device=device, checkpoints=checkpoints)
    is_computed, is_taught = ((table["part"] == part).to_numpy() for part in ("train", TAUGHT))
    computed = _tied(table, is_rare)[is_computed], rows[is_computed]
    jobs = [partial(fit, *computed, each, seed + n) for n, each in enumerate(plan.teachers, 1)]
    teachers = [teacher.to(torch_device(device)) for teacher in run_jobs(jobs, batch_size=1)]
    table = _labelled(table, rows, teachers)
    is_used = is_computed | is_taught
    student = fit(
        _tied(table, is_rare)[is_used], rows[is_used], plan.student, seed, start=teachers[0]
    )
    return Trained(_as_encoder(student.network, plan.student), table)


def _tied(table: pd.DataFrame, is_rare: NDArray[np.bool_]) -> pd.DataFrame:
    return table.fillna({"bde": table[COMPOSITE].where(is_rare)})


def _labelled(table: pd.DataFrame, rows: GraphRows, teachers: list[WithXtb]) -> pd.DataFrame:
    table = table.copy()
    is_taught, has_xtb = (table["part"] == TAUGHT).to_numpy(), table[XTB_ENERGY].notna().to_numpy()
    each = _SCALE_KCAL_MOL * np.stack([predict(t.network, rows[is_taught]) for t in teachers])
    centres = pd.Series(_CENTRES_KCAL_MOL)
    table.loc[is_taught, centres.index] = each.mean(axis=0) + centres.to_numpy()
    table.loc[is_taught, "disagreement"] = each[:, :, 0].std(axis=0)
    offsets = np.hstack([predict(teacher.offset, rows[has_xtb]) for teacher in teachers])
    table.loc[has_xtb, "xtb_offset"] = _USUAL_XTB_EXCESS_KCAL_MOL + _SCALE_KCAL_MOL * offsets.mean(
        1
    )
    return table


def _fit(
    table: pd.DataFrame,
    rows: GraphRows,
    plan: NetworkPlan,
    seed: int,
    *,
    device: str,
    checkpoints: Path,
    start: WithXtb | None = None,
) -> WithXtb:
    with seeded(seed):
        encoder = BondEncoder(plan.width, plan.n_layers, plan.dropout, 0)
        network = WithXtb(Network(encoder, OffsetHead(encoder.width, len(_CENTRES_KCAL_MOL))))
    if start is not None:
        network.load_state_dict(start.state_dict())
    branches = nearby_branches(rows)
    energies = table[list(_CENTRES_KCAL_MOL)].to_numpy() - list(_CENTRES_KCAL_MOL.values())
    xtb = table[XTB_ENERGY].to_numpy() - _CENTRES_KCAL_MOL["bde"] - _USUAL_XTB_EXCESS_KCAL_MOL
    # A crowded bond must not teach the offset, which would then explain its weakness away.
    uncrowded = np.where(branches <= _FEW_BRANCHES, xtb, np.nan)
    targets = (np.column_stack([energies, uncrowded, xtb]) / _SCALE_KCAL_MOL).astype(np.float32)
    tolerances = (*[0.0] * (targets.shape[1] - 1), _XTB_TOLERANCE_KCAL_MOL / _SCALE_KCAL_MOL)
    schedule = encoder_schedule(plan.epochs, plan.batch_size, plan.learning_rate)
    lines, units = repeated(rows.graph, _repeats(table, rows, branches))
    train(
        network.to(torch_device(device)),
        rows[lines],
        targets[lines],
        replace(schedule, tolerances=tolerances, accelerated=True),
        seed=seed,
        units=units,
        checkpoint_dir=checkpoints,
    )
    return network.cpu()


def _repeats(table: pd.DataFrame, rows: GraphRows, branches: NDArray) -> NDArray[np.int64]:
    repeats = table["source"].map(_REPEATS_BY_SOURCE).fillna(1).to_numpy(np.int64, copy=True)
    repeats[table[XTB_ENERGY].notna() & (branches >= _MANY_BRANCHES)] = _CROWDED_REPEATS
    repeats[rows.sizes == 1] = _ONE_ATOM_REPEATS  # no other molecule has an atom like theirs
    return repeats


def _as_encoder(network: Network, plan: NetworkPlan) -> PretrainedEncoder:
    """Keep the DFT outputs."""
    encoder = PretrainedEncoder(plan.width, plan.n_layers, n_members=1)
    encoder.network_ = members = encoder.build().eval()
    members.encoders[0].load_state_dict(network.encoder.state_dict())
    head = network.head.state_dict()
    members.heads[0].load_state_dict({name: value[: len(TARGETS)] for name, value in head.items()})
    members.offset[0] = torch.tensor([_CENTRES_KCAL_MOL[target] for target in TARGETS])
    members.scale[0] = _SCALE_KCAL_MOL
    return encoder
