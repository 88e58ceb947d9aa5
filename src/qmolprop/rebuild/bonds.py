"""`qmolprop rebuild`: how the shipped encoder and its bond read-out are made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from qmolprop.datasets.xtb_bonds import XTB_ENERGY
from qmolprop.features.graph_rows import GraphRows, graph_rows
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, train
from qmolprop.pretrained.bonds.model import BondModel
from qmolprop.pretrained.bonds.readout import GROUPS, HALF_WIDTH, N_COMPONENTS, BondReadout
from qmolprop.pretrained.encoder import TARGETS, BondEmbedding, PretrainedEncoder
from qmolprop.rebuild.bond_calibration import calibrate, score
from qmolprop.rebuild.bond_levels import COMPOSITE, all_levels
from qmolprop.rebuild.bond_training import TrainingPlan, train_on_levels
from qmolprop.rebuild.bond_transfer import TAUGHT, transfer_bonds
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.neighbours import principal_projection

HALF_WIDTH_RANGE = {HALF_WIDTH: (0.0, 5.0)}
MIN_MOLECULES = 5  # for a type of atom or bond to count as seen
# The DFT tables pass this only in small cages, which tell nothing of bulky groups.
_MOST_DFT_BRANCHES = 7
_MAX_SIZE_IN_DOMAIN = 50
_READOUT_MOLECULES = 24_000
_QUANTUM_SCALE = 30.0  # kcal/mol for each unit of the sum of <Z>: all energies lie within +-3


def rebuild_bond_model(
    folder: Path,
    files: Sequence[Path],
    *,
    plan: TrainingPlan | None = None,
    device: str = "cpu",
    seed: int = 0,
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/encoder` and `folder/bde`, and return the scores.

    `files` is as `all_levels` takes it. Checkpoints stay in `folder`, so the same call resumes.
    """
    checkpoints, plan = folder / "checkpoints", plan or TrainingPlan()
    corpus = all_levels(files, checkpoints, seed)
    table = pd.concat([corpus, transfer_bonds(corpus, plan.n_small, seed)], ignore_index=True)
    rows = graph_rows(table)
    encoder, table = train_on_levels(
        table, rows, _is_rare(table, rows), plan, device=device, seed=seed, checkpoints=checkpoints
    )
    return _read_out(encoder, table, folder, seed)


def _is_rare(table: pd.DataFrame, rows: GraphRows) -> NDArray[np.bool_]:
    """Mark the bonds whose type, or one of whose atoms, the DFT values in training lack."""
    has_dft = ((table["part"] == "train") & table["bde"].notna()).to_numpy()
    domain = replace(Domain.of(rows[has_dft], None, MIN_MOLECULES), most_branches=None)
    return domain.bond_flags(rows) != ""


def _read_out(
    encoder: PretrainedEncoder, table: pd.DataFrame, folder: Path, seed: int
) -> pd.DataFrame:
    corpus, taught = table[table["part"] != TAUGHT], table[table["part"] == TAUGHT]
    rows, readout = graph_rows(corpus), BondReadout(encoder.checksum, encoder.vector_width)
    readout.domain_, readout.dft_domain_ = _domains(corpus, rows)
    table = _at_dft_level(corpus, rows, encoder, readout)
    _fit_readout(readout, encoder, pd.concat([table[table["part"] == "train"], taught]), seed)
    model = BondModel(encoder, readout)
    calibrate(model, table[table["part"].isin(["valid", "held-out"])])
    scores = score(model, table[table["part"] != "train"])
    save(encoder, folder / "encoder", overwrite=True)
    save(readout, folder / "bde", overwrite=True)
    write_csv(scores, folder / "scores.csv")
    return scores


def _domains(corpus: pd.DataFrame, rows: GraphRows) -> tuple[Domain, Domain]:
    """Return the domain of all training bonds, and that of those with DFT values.

    xTB alone does not make a type of bond known, as nothing would tie its offset.
    """
    every, without_xtb, dft = (
        Domain.of(rows[((corpus["part"] == "train") & has).to_numpy()], None, MIN_MOLECULES)
        for has in (True, corpus[XTB_ENERGY].isna(), corpus["bde"].notna())
    )
    domain = replace(
        without_xtb,
        atom_types=every.atom_types,
        most_branches=every.most_branches,
        heavy_atoms=(1, _MAX_SIZE_IN_DOMAIN),
        ranges=HALF_WIDTH_RANGE,
    )
    assert without_xtb.most_branches is not None
    usual = {name: min(n, _MOST_DFT_BRANCHES) for name, n in without_xtb.most_branches.items()}
    return domain, replace(dft, most_branches=usual)


def _at_dft_level(
    corpus: pd.DataFrame, rows: GraphRows, encoder: PretrainedEncoder, readout: BondReadout
) -> pd.DataFrame:
    """Keep the bonds that have DFT values, and give stand-ins to those unlike any that has.

    A rare bond takes its composite value, and a crowded one its xTB value less the offset. Their
    BDFE keeps the predicted entropy. `has_dft` tells them apart.
    """
    group = np.array(GROUPS)[readout.groups(rows)]
    composite = corpus[COMPOSITE].where(group == "rare")
    xtb = (corpus[XTB_ENERGY] - corpus["xtb_offset"]).where(group == "crowded")
    stand_ins = composite.fillna(xtb)[readout.domain_.bond_flags(rows) == ""].dropna()
    bde, bdfe = encoder.embed(rows[stand_ins.index.to_numpy()]).member_energies.mean(1).T
    table = corpus.assign(has_dft=corpus["bde"].notna())
    table = table.fillna({"bde": stand_ins, "bdfe": stand_ins + bdfe - bde})
    return table.dropna(subset="bde")


def _fit_readout(
    readout: BondReadout, encoder: PretrainedEncoder, table: pd.DataFrame, seed: int
) -> None:
    """Fit what reads the frozen embedding, on the training `table`."""
    molecule, distinct = pd.factorize(table["smiles"])
    drawn = np.random.default_rng(seed).permutation(len(distinct))[molecule]
    table = table[(drawn < _READOUT_MOLECULES) | ~table["source"].isin(["bond table", TAUGHT])]
    with seeded(seed):
        readout.network_ = readout.build()
    embedding = encoder.embed(graph_rows(table))
    _train_readout(readout, embedding, table, seed)


def _train_readout(
    readout: BondReadout, embedding: BondEmbedding, table: pd.DataFrame, seed: int
) -> None:
    network, vectors = readout.network_, embedding.vectors
    energies = table[list(TARGETS)].to_numpy(np.float32)
    network.centre[:] = torch.tensor(vectors.mean(axis=0))
    whitening = principal_projection(vectors, N_COMPONENTS, whitening=1) * np.sqrt(N_COMPONENTS)
    network.whitening[:] = torch.tensor(whitening)
    errors = np.abs(embedding.member_energies.mean(axis=1) - energies)[:, [TARGETS.index("bde")]]
    errors += table[["disagreement"]].fillna(0).to_numpy()  # a teachers' label is as unsure as this
    schedule = Schedule(6, batch_size=256, learning_rate=2e-3)
    train(network.usual_error, vectors, errors.clip(max=5).astype("f4"), schedule, seed=seed)
    network.offset[:], network.scale[:] = torch.tensor(np.median(energies, axis=0)), _QUANTUM_SCALE
    targets = (energies - network.offset.numpy()) / np.float32(_QUANTUM_SCALE)
    schedule = Schedule(20, batch_size=256, learning_rate=3e-3, loss="mae")
    for number, head in enumerate(network.quantum_heads):
        train(head, vectors, targets[:, [number]], schedule, seed=seed)
