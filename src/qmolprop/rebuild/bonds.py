"""`qmolprop rebuild`: how the shipped bond model is made."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from qmolprop import storage
from qmolprop.datasets.bond_corpus import bond_corpus, training_rows
from qmolprop.features.graph_rows import graph_rows
from qmolprop.features.graphs import GraphRows
from qmolprop.models.neural.bond_network import BondNetwork
from qmolprop.nn.training import Schedule, predict, train
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.bonds.networks import BondEnsemble
from qmolprop.pretrained.bonds.predictor import BondPredictor
from qmolprop.rebuild.bond_calibration import calibrate, score
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import atom_types

N_MEMBERS = 2
EPOCHS = 40
_HEAD_MOLECULES = 16_000
_QUANTUM_SCALE = 30.0  # kcal/mol for each unit of the sum of <Z>: all energies lie within +-3
_MIN_MOLECULES = 5


def rebuild_bond_model(
    folder: Path, g4_file: Path | None, *, epochs: int = EPOCHS, device: str = "cpu", seed: int = 0
) -> pd.DataFrame:
    """Train, calibrate and score the model; write it to `folder/bde`, and return `scores.csv`.

    Members and checkpoints stay in `folder`, so the same call resumes.
    """
    corpus = bond_corpus(g4_file)
    seeds = range(seed, seed + N_MEMBERS)
    paths = list(run_jobs(partial(train_member, corpus, folder, s, epochs, device) for s in seeds))
    corpus = corpus[corpus["source"] != "G4"]
    predictor = assemble(
        [storage.load(path) for path in paths], corpus[corpus["part"] == "train"], seed
    )
    calibrate(predictor, corpus[corpus["part"].isin(["valid", "held-out"])])
    storage.save(predictor, folder / "bde", overwrite=True)
    scores = score(predictor, corpus[corpus["part"] != "train"])
    write_csv(scores, folder / "scores.csv")
    return scores


def train_member(corpus: pd.DataFrame, folder: Path, seed: int, epochs: int, device: str) -> Path:
    """Train one network into its own folder, unless it is there already, and return that."""
    destination = folder / f"member-seed{seed}-epochs{epochs}"
    if not (destination / storage.MANIFEST).exists():
        rows = training_rows(corpus, seed)
        # G4 values are a third target only so that they teach about crowded halogens.
        targets = rows.filter(["bde", "bdfe", "bde_g4"]).to_numpy()
        member = BondNetwork(epochs=epochs, device=device, random_state=seed)
        member.fit(graph_rows(rows), targets, rows["unit"], checkpoint_dir=folder / "checkpoints")
        storage.save(member, destination)
    return destination


def assemble(members: list[BondNetwork], table: pd.DataFrame, seed: int) -> BondPredictor:
    """Join the members, and fit what reads their frozen embeddings, on the training `table`."""
    predictor = BondPredictor(members[0].width, members[0].n_layers, len(members))
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        predictor.network_ = ensemble = predictor.build()
    for number, member in enumerate(members):
        ensemble.encoders[number].load_state_dict(member.network_.encoder.state_dict())
        head = member.network_.head.state_dict()
        ensemble.heads[number].load_state_dict({name: value[:2] for name, value in head.items()})
        ensemble.offset[number] = torch.tensor(member.target_offset_[:2])
        ensemble.scale[number] = torch.tensor(member.target_scale_[:2])

    rows = graph_rows(table)
    owner = np.repeat(np.arange(len(rows.graphs)), rows.graphs.sizes)
    predictor.atom_types_ = np.array(common_kinds(atom_types(rows.graphs), owner))
    predictor.bond_types_ = common_kinds(table["bond_type"].to_numpy(), rows.graph)
    drawn = np.random.default_rng(seed).permutation(len(rows.graphs))[rows.graph] < _HEAD_MOLECULES
    chosen = np.flatnonzero(drawn | (table["source"] != "bond table"))
    _fit_heads(ensemble, rows[chosen], table[["bde", "bdfe"]].to_numpy(np.float32)[chosen], seed)
    return predictor


def common_kinds(kinds: NDArray, molecules: NDArray) -> list:
    """Return the kinds of atom or bond that enough molecules have for them to count as seen."""
    counts = pd.Series(molecules).groupby(kinds).nunique()
    return counts.index[counts >= _MIN_MOLECULES].tolist()


def _fit_heads(ensemble: BondEnsemble, rows: GraphRows, energies: NDArray, seed: int) -> None:
    embeddings = predict(ensemble.encoders, rows)
    variances, vectors = np.linalg.eigh(np.cov(embeddings.T))
    kept = slice(-ensemble.whitening.shape[1], None)
    ensemble.centre[:] = torch.tensor(embeddings.mean(axis=0))
    ensemble.whitening[:] = torch.tensor(vectors[:, kept] / np.sqrt(variances[kept]))

    errors = np.abs(predict(ensemble, rows)[:, :1] - energies[:, :1]).clip(max=5)
    train(ensemble.usual_error, embeddings, errors, Schedule(6, 256, 2e-3), seed=seed)

    ensemble.offset[-1], ensemble.scale[-1] = (
        torch.tensor(np.median(energies, axis=0)),
        _QUANTUM_SCALE,
    )
    targets = (energies - ensemble.offset[-1].numpy()) / np.float32(_QUANTUM_SCALE)
    for number, head in enumerate(ensemble.quantum_heads):
        train(
            head, embeddings, targets[:, [number]], Schedule(20, 256, 3e-3, loss="mae"), seed=seed
        )
