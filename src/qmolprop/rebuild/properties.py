"""`qmolprop rebuild --model properties`: how the shipped property model is made.

The networks first train on four fifths of the molecules. The other fifth calibrates the intervals
and gives the scores. Then the networks go on to train on all.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import nn

from qmolprop import storage
from qmolprop.chem.molecules import parse
from qmolprop.datasets.property_corpus import ACID_PKA, physical_corpus, pka_corpus
from qmolprop.datasets.splits import fixed_folds
from qmolprop.features.graphs import GraphRows
from qmolprop.nn.checkpoints import Checkpoint
from qmolprop.nn.training import Schedule, train
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor
from qmolprop.pretrained.properties import networks
from qmolprop.pretrained.properties.predictor import Molecules, PropertyPredictor, Reading
from qmolprop.rebuild.property_calibration import calibrate, score
from qmolprop.tables.columns import PROPERTIES, ROOM_TEMPERATURE_K, TEMPERATURE
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import Domain

N_MEMBERS = (3, 2)
SCHEDULES = (
    Schedule(36, 96, 3e-3, 0.1, "muon", "mae"),
    Schedule(18, 128, 3e-3, 0.1, "muon", "mae"),
)
_HEAD_SCHEDULE = Schedule(25, 128, 3e-3, loss="mae")
_COMPONENTS = 24


class Lessons(NamedTuple):
    """A member's training rows, with the line of the corpus that each comes from."""

    inputs: GraphRows
    targets: NDArray[np.float32]
    line: NDArray[np.int64]


def property_corpus() -> pd.DataFrame:
    """Return both corpora as one table, with the columns `molecule` and `held_out`."""
    table = pd.concat([pka_corpus(), physical_corpus()], ignore_index=True)
    return table.fillna({TEMPERATURE: ROOM_TEMPERATURE_K}).assign(
        molecule=pd.factorize(table["smiles"])[0], held_out=fixed_folds(table["skeleton"]) == 0
    )


def rebuild_property_model(
    folder: Path,
    corpus: pd.DataFrame | None = None,
    *,
    schedules: tuple[Schedule, Schedule] = SCHEDULES,
    device: str = "cpu",
    seed: int = 0,
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/properties`, and return `property-scores.csv`.

    `folder/properties-held-out` is the model that was scored. The same call resumes.
    """
    corpus = property_corpus() if corpus is None else corpus
    molecules = Molecules.of([parse(smiles) for smiles in corpus["smiles"].unique()])
    bond_model, bulk = shipped_bond_predictor(), molecules.rows.descriptors
    predictor = PropertyPredictor(bond_model.width, bond_model.n_layers, N_MEMBERS)
    predictor.bulk_offset_, predictor.bulk_scale_ = bulk.mean(axis=0), bulk.std(axis=0)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        predictor.network_ = predictor.build()
    for ensemble in predictor.ensembles:
        for number, member in enumerate(ensemble.members):
            member.atoms.messages.load_state_dict(bond_model.trunk(number))
    lessons = _basicity(corpus, molecules), _physical(corpus, predictor.scaled(molecules.rows))
    # Melting points outnumber all else fourfold, so a molecule with another value counts double.
    seen = ~corpus["held_out"].to_numpy()
    has_other = corpus[list(PROPERTIES[1:4])].notna().any(axis=1)
    weight = 1 + has_other.groupby(corpus["molecule"]).transform("any").to_numpy()

    def run(repeats: NDArray, share: float, rate: float) -> Reading:
        jobs = [
            (ensemble.members, number, part, _shortened(schedule, share, rate))
            for ensemble, part, schedule in zip(
                predictor.ensembles, lessons, schedules, strict=True
            )
            for number in range(len(ensemble.members))
        ][::-1]  # the longest first
        calls = [
            partial(_train, members[n], part, repeats, schedule, seed + n, folder, device)
            for members, n, part, schedule in jobs
        ]
        states = run_jobs(calls, batch_size=1)
        for (members, number, *_), state in zip(jobs, states, strict=True):
            members[number].load_state_dict(state)
        reading = predictor.read(molecules)
        _fit_quantum_heads(predictor, reading, corpus[repeats > 0], seed)
        _remember(predictor, reading, corpus[repeats > 0])
        return reading

    reading = run(weight * seen, 1, 1)
    calibrate(predictor, reading, corpus[~seen])
    scores = score(predictor, reading, corpus[~seen])
    write_csv(scores, folder / "property-scores.csv")
    storage.save(predictor, folder / "properties-held-out", overwrite=True)
    run(weight * (2 - seen), 0.25, 0.4)
    storage.save(predictor, folder / "properties", overwrite=True)
    return scores


def _shortened(schedule: Schedule, share: float, rate: float) -> Schedule:
    epochs = max(1, round(schedule.epochs * share))
    return replace(schedule, epochs=epochs, learning_rate=schedule.learning_rate * rate)


def _basicity(corpus: pd.DataFrame, molecules: Molecules) -> Lessons:
    """Give each nitrogen a row, and a molecule's values to its first. An acid may have none."""
    nitrogens = pd.DataFrame(
        {"molecule": molecules.nitrogens.graph, "site": molecules.nitrogens.site}
    )
    table = corpus[["molecule", "pka", ACID_PKA]].dropna(how="all", subset=["pka", ACID_PKA])
    table = table.reset_index(names="line").merge(nitrogens, how="left").fillna({"site": -1})
    values = table[["pka", ACID_PKA]].mask(table["line"].duplicated(), axis=0).to_numpy("f4")
    rows = GraphRows(
        molecules.rows.graphs,
        table["molecule"].to_numpy(),
        np.empty((len(table), 0), dtype=np.float32),
        table["site"].to_numpy(np.int64),
    )
    targets = (values - networks.USUAL_PKA) / networks.PKA_UNIT
    return Lessons(rows, targets, table["line"].to_numpy())


def _physical(corpus: pd.DataFrame, scaled: GraphRows) -> Lessons:
    table = corpus.dropna(how="all", subset=list(PROPERTIES[1:]))
    rows = scaled[table["molecule"].to_numpy()]
    descriptors = np.column_stack([rows.descriptors, table[TEMPERATURE]]).astype(np.float32)
    return Lessons(replace(rows, descriptors=descriptors), _in_units(table), table.index.to_numpy())


def _in_units(table: pd.DataFrame) -> NDArray[np.float32]:
    return (table[list(PROPERTIES[1:])] / list(networks.PHYSICAL_UNITS)).to_numpy(np.float32)


def _train(
    member: nn.Module,
    lessons: Lessons,
    repeats: NDArray,
    schedule: Schedule,
    seed: int,
    folder: Path,
    device: str,
) -> dict:
    """Train on each line of the corpus `repeats` times an epoch, a molecule's rows together."""
    copies = [np.flatnonzero(repeats[lessons.line] > copy) for copy in range(repeats.max())]
    rows, graph = np.concatenate(copies), lessons.inputs.graph
    units = np.concatenate([graph[part] * len(copies) + n for n, part in enumerate(copies)])
    targets = lessons.targets[rows]
    checkpoint = Checkpoint(folder / "checkpoints", (schedule, seed, targets, units))
    options: dict = {"seed": seed, "units": units, "on_epoch": checkpoint.save}
    train(
        member.to(device),
        lessons.inputs[rows],
        targets,
        schedule,
        resume=checkpoint.load(),
        **options,
    )
    return member.cpu().state_dict()


def _fit_quantum_heads(
    predictor: PropertyPredictor, reading: Reading, table: pd.DataFrame, seed: int
) -> None:
    """Train the quantum heads on the frozen embeddings, as the amine paper's HQFr."""
    bases, others = table.dropna(subset="pka"), table.dropna(how="all", subset=list(PROPERTIES[1:]))
    pka = (bases[["pka"]].to_numpy(np.float32) - networks.USUAL_PKA) / networks.PKA_UNIT
    embedding = reading.embeddings[0].numpy()[bases["molecule"]]
    train(predictor.ensembles[0].quantum_heads, embedding, pka, _HEAD_SCHEDULE, seed=seed)
    embedding = reading.embeddings[1].numpy()[others["molecule"]]
    inputs = np.column_stack([embedding, others[TEMPERATURE]]).astype(np.float32)
    heads = networks.ThroughLaws(predictor.ensembles[1].quantum_heads)
    train(heads, inputs, _in_units(others), replace(_HEAD_SCHEDULE, batch_size=256), seed=seed)


def _remember(predictor: PropertyPredictor, reading: Reading, table: pd.DataFrame) -> None:
    """Store what the measured molecules are like."""
    measured = [table.loc[table[target].notna(), "molecule"].unique() for target in PROPERTIES]
    predictor.projections_ = []
    for embedding, chosen in zip(reading.embeddings, (measured[0], measured[-1]), strict=True):
        variances, vectors = np.linalg.eigh(np.cov(embedding.numpy()[chosen].T))
        # Half way to whitening: the predicted values themselves would otherwise be all that counts.
        weights = variances[-_COMPONENTS:] ** -0.25
        weights /= np.sqrt(variances[-_COMPONENTS:] @ weights**2)
        predictor.projections_.append((vectors[:, -_COMPONENTS:] * weights).astype(np.float32))
    points = predictor.project(reading)
    predictor.known_ = [
        points[min(number, 1)].numpy()[chosen].astype(np.float16)
        for number, chosen in enumerate(measured)
    ]
    predictor.domains_ = [Domain.of(reading.molecules.plain[chosen]) for chosen in measured]
