"""`qmolprop rebuild --model properties`: how the shipped property model is made.

The networks first train on four fifths of the molecules. The other fifth calibrates the intervals
and gives the scores. Then the networks go on to train on all.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qmolprop import progress
from qmolprop.chem.molecules import parse
from qmolprop.datasets.splits import fixed_folds
from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.training import Schedule, train
from qmolprop.pretrained.encoder import shipped_encoder
from qmolprop.pretrained.properties.corpus import as_reported, property_corpus
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding
from qmolprop.pretrained.properties.network import PropertyNetwork, property_rows
from qmolprop.pretrained.properties.predictor import PropertyPredictor
from qmolprop.pretrained.properties.table import PROPERTIES, Property
from qmolprop.rebuild.property_calibration import (
    calibrate,
    describe_training_data,
    fit_repulsion,
    score,
)
from qmolprop.rebuild.property_training import PropertyPlan, train_networks, untrained
from qmolprop.rebuild.property_transfer import transfer_molecules, with_measured
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv

_HEAD_SCHEDULE = Schedule(20, batch_size=256, learning_rate=5e-3, loss="mae")
_HEAD_ROWS = 16_000


def rebuild_property_model(
    folder: Path,
    properties: Sequence[Property] = PROPERTIES,
    *,
    plan: PropertyPlan | None = None,
    device: str = "cpu",
    seed: int = 0,
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/properties`, and return `property-scores.csv`.

    `folder/properties-held-out` is the model that was scored. The same call resumes.
    """
    plan, corpus = plan or PropertyPlan(), with_held_out(property_corpus(properties))
    made = transfer_molecules(corpus, plan.n_recombined, seed)
    smiles = [*corpus["smiles"].unique(), *made["smiles"]]
    rows = property_rows(map(parse, progress.track(smiles, "Reading molecules")))
    fit = partial(train_networks, device=device, seed=seed, checkpoints=folder / "checkpoints")
    most, series = corpus[~corpus["held_out"]], made["series"]
    start = untrained(properties, shipped_encoder(), plan, seed)
    first = fit(start, rows, most, with_measured(most, series, len(smiles)), plan)
    last = fit(first, rows, corpus, with_measured(corpus, series, len(smiles)), plan.shortened())
    assert first.student and last.student
    return _finish(first.student, last.student, properties, corpus, rows, folder, seed)


def with_held_out(corpus: pd.DataFrame) -> pd.DataFrame:
    """Mark each molecule that is in fold 0 as any of its forms."""
    is_first = (fixed_folds(corpus["skeleton"]) == 0) | (fixed_folds(corpus["given_skeleton"]) == 0)
    return corpus.assign(held_out=pd.Series(is_first).groupby(corpus["skeleton"]).transform("any"))


def _finish(
    first: PropertyNetwork,
    last: PropertyNetwork,
    properties: Sequence[Property],
    corpus: pd.DataFrame,
    rows: GraphRows,
    folder: Path,
    seed: int,
) -> pd.DataFrame:
    """Score the `first` network, and give the `last` its intervals."""
    encoder, corpus = shipped_encoder(), as_reported(corpus)
    model = PropertyPredictor(list(properties), encoder.width, encoder.n_layers)
    model.domains_, rows = {}, rows[rows.graph <= corpus["molecule"].max()]

    def adopt(network: PropertyNetwork, table: pd.DataFrame) -> MoleculeEmbedding:
        model.network_ = network
        embedding = model.embed_rows(rows)
        _fit_quantum_heads(network, embedding, table["molecule"].unique(), seed)
        fit_repulsion(model, embedding, table)
        describe_training_data(model, embedding, table)
        return embedding

    embedding, held_out = adopt(first, corpus[~corpus["held_out"]]), corpus[corpus["held_out"]]
    calibrate(model, embedding, held_out)
    scores = score(model, embedding, held_out)
    write_csv(scores, folder / "property-scores.csv")
    save(model, folder / "properties-held-out", overwrite=True)
    adopt(last, corpus)
    save(model, folder / "properties", overwrite=True)
    return scores


def _fit_quantum_heads(
    network: PropertyNetwork, embedding: MoleculeEmbedding, molecules: np.ndarray, seed: int
) -> None:
    """Train the quantum heads to read from the frozen vectors what the default head does."""
    for kind, part in embedding.parts.items():
        own = np.flatnonzero(np.isin(part.rows.graph, molecules))
        drawn = np.random.default_rng(seed).permutation(own)[:_HEAD_ROWS]
        targets = (part.outputs - network.bulk_outputs(part.rows, kind)).numpy()[drawn]
        heads = network.quantum_heads_of(kind)
        train(heads, part.vectors.numpy()[drawn], targets, _HEAD_SCHEDULE, seed=seed)
