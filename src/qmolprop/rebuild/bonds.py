"""`qmolprop rebuild`: how the shipped encoder and its bond read-out are made."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from qmolprop.datasets.bond_corpus import bond_corpus, training_rows
from qmolprop.datasets.computed_levels import read_g4
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models.neural.bond_network import BondNetwork
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, train
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.bonds.model import BondModel
from qmolprop.pretrained.bonds.readout import HALF_WIDTH, N_COMPONENTS, BondReadout
from qmolprop.pretrained.encoder import TARGETS, BondEmbedding, PretrainedEncoder
from qmolprop.rebuild.bond_calibration import calibrate, score
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.neighbours import principal_projection

N_MEMBERS = 2
EPOCHS = 40
MIN_MOLECULES = 5  # for a type of atom or bond to count as seen
HALF_WIDTH_RANGE = {HALF_WIDTH: (0.0, 5.0)}
_MAX_SIZE_IN_DOMAIN = 50
_READOUT_MOLECULES = 16_000
_QUANTUM_SCALE = 30.0  # kcal/mol for each unit of the sum of <Z>: all energies lie within +-3


def rebuild_bond_model(
    folder: Path, files: Sequence[Path], *, epochs: int = EPOCHS, device: str = "cpu", seed: int = 0
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/encoder` and `folder/bde`, and return the scores.

    `files` may have the G4 table. Checkpoints stay in `folder`, so the same call resumes.
    """
    corpus = bond_corpus(read_g4(files) if files else None)
    members = (
        partial(
            _train_member, corpus, folder, BondNetwork(epochs=epochs, device=device, random_state=s)
        )
        for s in range(seed, seed + N_MEMBERS)
    )
    encoder = _join(list(run_jobs(members)))
    corpus = corpus[corpus["source"] != "G4"]
    model = BondModel(encoder, _fit_readout(encoder, corpus[corpus["part"] == "train"], seed))
    calibrate(model, corpus[corpus["part"].isin(["valid", "held-out"])])
    scores = score(model, corpus[corpus["part"] != "train"])
    save(encoder, folder / "encoder", overwrite=True)
    save(model.readout, folder / "bde", overwrite=True)
    write_csv(scores, folder / "scores.csv")
    return scores


def _train_member(corpus: pd.DataFrame, folder: Path, member: BondNetwork) -> BondNetwork:
    assert isinstance(member.random_state, int)
    rows = training_rows(corpus, member.random_state)
    # G4 values are a third target only so that they teach about crowded halogens.
    targets = rows.filter([*TARGETS, "bde_g4"]).to_numpy()
    return member.fit(
        graph_rows(rows), targets, rows["unit"], checkpoint_dir=folder / "checkpoints"
    )


def _join(members: list[BondNetwork]) -> PretrainedEncoder:
    encoder = PretrainedEncoder(members[0].width, members[0].n_layers, len(members))
    encoder.network_ = network = encoder.build()
    kept = slice(len(TARGETS))
    for number, member in enumerate(members):
        network.encoders[number].load_state_dict(member.network_.encoder.state_dict())
        head = member.network_.head.state_dict()
        network.heads[number].load_state_dict({name: value[kept] for name, value in head.items()})
        network.offset[number] = torch.tensor(member.target_offset_[kept])
        network.scale[number] = torch.tensor(member.target_scale_[kept])
    return encoder


def _fit_readout(encoder: PretrainedEncoder, table: pd.DataFrame, seed: int) -> BondReadout:
    """Fit what reads the frozen embedding, on the training `table`."""
    rows = graph_rows(table)
    drawn = np.random.default_rng(seed).permutation(len(rows.graphs))[rows.graph]
    chosen = np.flatnonzero((drawn < _READOUT_MOLECULES) | (table["source"] != "bond table"))
    embedding = encoder.embed(rows[chosen])
    readout = BondReadout(encoder.checksum, embedding.vectors.shape[1])
    readout.domain_ = replace(
        Domain.of(rows, min_molecules=MIN_MOLECULES),
        heavy_atoms=(1, _MAX_SIZE_IN_DOMAIN),
        ranges=HALF_WIDTH_RANGE,
    )
    with seeded(seed):
        readout.network_ = readout.build()
    _train_readout(readout, embedding, table[list(TARGETS)].to_numpy(np.float32)[chosen], seed)
    return readout


def _train_readout(
    readout: BondReadout, embedding: BondEmbedding, energies: np.ndarray, seed: int
) -> None:
    network, vectors = readout.network_, embedding.vectors
    network.centre[:] = torch.tensor(vectors.mean(axis=0))
    whitening = principal_projection(vectors, N_COMPONENTS, whitening=1) * np.sqrt(N_COMPONENTS)
    network.whitening[:] = torch.tensor(whitening)
    errors = np.abs(embedding.member_energies.mean(axis=1) - energies)[:, [TARGETS.index("bde")]]
    schedule = Schedule(6, batch_size=256, learning_rate=2e-3)
    train(network.usual_error, vectors, errors.clip(max=5).astype("f4"), schedule, seed=seed)
    network.offset[:], network.scale[:] = torch.tensor(np.median(energies, axis=0)), _QUANTUM_SCALE
    targets = (energies - network.offset.numpy()) / np.float32(_QUANTUM_SCALE)
    schedule = Schedule(20, batch_size=256, learning_rate=3e-3, loss="mae")
    for number, head in enumerate(network.quantum_heads):
        train(head, vectors, targets[:, [number]], schedule, seed=seed)
