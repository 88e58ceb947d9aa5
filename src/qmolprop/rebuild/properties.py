"""`qmolprop rebuild --model properties`: how the shipped property model is made.

The networks first train on four fifths of the molecules. The other fifth calibrates the intervals
and gives the scores. Then the networks go on to train on all.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.chem.molecules import parse
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, encoder_schedule, torch_device, train
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.encoder import shipped_encoder
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding, PropertyInputs
from qmolprop.pretrained.properties.laws import Laws
from qmolprop.pretrained.properties.predictor import PropertyPredictor
from qmolprop.pretrained.properties.table import PROPERTIES, Property
from qmolprop.rebuild.property_calibration import calibrate, describe_training_data, score
from qmolprop.rebuild.property_corpus import (
    TrainingSet,
    basicity_set,
    physical_set,
    property_corpus,
)
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv

N_MEMBERS = (3, 2)
SCHEDULES = {
    "physical": encoder_schedule(epochs=18, batch_size=128, learning_rate=3e-3),
    "basicity": encoder_schedule(epochs=36, batch_size=96, learning_rate=3e-3),
}
_HEAD_SCHEDULE = Schedule(25, batch_size=128, learning_rate=3e-3, loss="mae")
_LAST_EPOCHS, _LAST_RATE = 0.25, 0.4  # of the first stage's


def rebuild_property_model(
    folder: Path,
    properties: Sequence[Property] = PROPERTIES,
    *,
    schedules: dict[str, Schedule] = SCHEDULES,
    device: str = "cpu",
    seed: int = 0,
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/properties`, and return `property-scores.csv`.

    `folder/properties-held-out` is the model that was scored. The same call resumes.
    """
    corpus = property_corpus(properties)
    inputs = PropertyInputs.of([parse(smiles) for smiles in corpus["smiles"].unique()])
    model = _untrained(properties, inputs, seed)
    sets = {
        "basicity": basicity_set(corpus, inputs, model.pka),
        "physical": physical_set(corpus, inputs, model),
    }

    def fit(repeats: NDArray, schedules: dict[str, Schedule]) -> MoleculeEmbedding:
        members = [
            (
                member,
                partial(_train, member, sets[name], repeats, schedule, seed + n, folder, device),
            )
            for name, schedule in schedules.items()
            for n, member in enumerate(getattr(model.network_, name).members)
        ]
        states = run_jobs([job for _, job in members], batch_size=1)
        for (member, _), state in zip(members, states, strict=True):
            member.load_state_dict(state)
        embedding = model.embed(inputs)
        _fit_quantum_heads(model, embedding, sets, repeats > 0, seed)
        return embedding

    # A molecule with a scarcer property counts double.
    scarce = (
        corpus[[p.name for p in model.laws.properties if not p.is_plentiful]].notna().any(axis=1)
    )
    weight = 1 + scarce.groupby(corpus["molecule"]).transform("any").to_numpy()
    held_out = corpus["held_out"].to_numpy()
    embedding = fit(np.where(held_out, 0, weight), schedules)
    describe_training_data(model, embedding, corpus[~held_out])
    calibrate(model, embedding, corpus[held_out])
    scores = score(model, embedding, corpus[held_out])
    write_csv(scores, folder / "property-scores.csv")
    save(model, folder / "properties-held-out", overwrite=True)

    last = {name: _shortened(schedule) for name, schedule in schedules.items()}
    describe_training_data(model, fit(np.where(held_out, 2 * weight, weight), last), corpus)
    save(model, folder / "properties", overwrite=True)
    return scores


def _untrained(
    properties: Sequence[Property], inputs: PropertyInputs, seed: int
) -> PropertyPredictor:
    """Return the model whose members have only the pretrained encoder's messages."""
    encoder, bulk = shipped_encoder(), inputs.molecules.descriptors
    model = PropertyPredictor(list(properties), encoder.width, encoder.n_layers, N_MEMBERS)
    model.bulk_offset_, model.bulk_scale_ = bulk.mean(axis=0), bulk.std(axis=0)
    model.domains_ = {}
    with seeded(seed):
        model.network_ = model.build()
    for ensemble in (model.network_.basicity, model.network_.physical):
        for number, member in enumerate(ensemble.members):
            member.atoms.messages.load_state_dict(encoder.member(number).messages.state_dict())
    return model


def _shortened(schedule: Schedule) -> Schedule:
    epochs = max(1, round(schedule.epochs * _LAST_EPOCHS))
    return replace(schedule, epochs=epochs, learning_rate=schedule.learning_rate * _LAST_RATE)


def _train(
    member: nn.Module,
    training: TrainingSet,
    repeats: NDArray,
    schedule: Schedule,
    seed: int,
    folder: Path,
    device: str,
) -> dict:
    """Train on each line of the corpus `repeats` times an epoch, a molecule's rows together."""
    copies = [np.flatnonzero(repeats[training.line] > copy) for copy in range(repeats.max())]
    rows, graph = np.concatenate(copies), training.inputs.graph
    train(
        member.to(torch_device(device)),
        training.inputs[rows],
        training.targets[rows],
        schedule,
        seed=seed,
        units=np.concatenate([graph[part] * len(copies) + n for n, part in enumerate(copies)]),
        checkpoint_dir=folder / "checkpoints",
    )
    return member.cpu().state_dict()


class _ThroughLaws(nn.Module):
    """Trains `heads` on rows that hold a fixed vector and, last, the temperature."""

    def __init__(self, heads: nn.Module, laws: Laws) -> None:
        super().__init__()
        self.heads, self.laws = heads, laws

    def forward(self, rows: Tensor) -> Tensor:
        return self.laws.in_error_units(self.heads(rows[:, :-1]), temperature_K=rows[:, -1])


def _fit_quantum_heads(
    model: PropertyPredictor,
    embedding: MoleculeEmbedding,
    sets: dict[str, TrainingSet],
    is_used: NDArray[np.bool_],
    seed: int,
) -> None:
    """Train the quantum heads on the frozen vectors, as the amine paper's HQFr."""
    bases, others = sets["basicity"], sets["physical"]
    pka = bases.targets[:, :1]
    rows = is_used[bases.line] & ~np.isnan(pka).ravel()
    vectors = embedding.basicity.vectors.numpy()[bases.inputs.graph[rows]]
    train(model.network_.basicity.quantum_heads, vectors, pka[rows], _HEAD_SCHEDULE, seed=seed)

    rows = is_used[others.line]
    vectors = embedding.physical.vectors.numpy()[others.inputs.graph[rows]]
    inputs = np.column_stack([vectors, others.inputs.descriptors[rows, -1]])
    heads = _ThroughLaws(model.network_.physical.quantum_heads, model.laws)
    train(heads, inputs, others.targets[rows], replace(_HEAD_SCHEDULE, batch_size=256), seed=seed)
