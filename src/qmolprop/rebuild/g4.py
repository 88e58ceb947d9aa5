"""`qmolprop rebuild --model bde-g4`: how the shipped correction to G4 is made."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from qmolprop.datasets.bonds import curate_bonds
from qmolprop.datasets.splits import coverage_folds, fixed_folds
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import graph_rows
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, torch_device, train
from qmolprop.pretrained.bonds.levels import UNIT_KCAL_MOL, LevelCorrection
from qmolprop.pretrained.bonds.model import shipped_bond_model
from qmolprop.rebuild.bond_calibration import summarise_by
from qmolprop.rebuild.bonds import HALF_WIDTH_RANGE, MIN_MOLECULES
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.intervals import (
    ScaledInterval,
    conformal_quantile,
    cross_fitted_half_widths,
)

N_MEMBERS = 4
EPOCHS = 40


def rebuild_g4_model(
    folder: Path, g4_file: Path | None, *, epochs: int = EPOCHS, device: str = "cpu", seed: int = 0
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/bde-g4`, and return `g4-scores.csv`.

    The fixed fifth that the shipped encoder never saw is held out here too.
    """
    if g4_file is None:
        raise InputError("Give the table of G4 energies with -i; the model card describes it.")
    table, dft_model = curate_bonds(pd.read_csv(g4_file)).table, shipped_bond_model()
    embedding = dft_model.encoder.embed(graph_rows(table))
    dft, g4 = dft_model.estimate_embedded(embedding), table["bde"].to_numpy()
    gaps, held_out = g4 - dft["bde"].values, fixed_folds(table["skeleton"]) == 0
    vectors, seen = embedding.vectors[~held_out], embedding.rows[~held_out]

    model = LevelCorrection(dft_model.encoder.checksum, vectors.shape[1], N_MEMBERS)
    model.offset_, model.scale_ = vectors.mean(axis=0), vectors.std(axis=0)
    with seeded(seed):
        model.network_ = model.build()
    inputs = (vectors - model.offset_) / model.scale_
    targets = (gaps[~held_out, None] / UNIT_KCAL_MOL).astype("f4")
    schedule = Schedule(epochs, batch_size=128, learning_rate=2e-3, weight_decay=0.1, loss="mae")
    for number, member in enumerate(model.network_):
        train(member.to(torch_device(device)), inputs, targets, schedule, seed=seed + number)
    model.network_.cpu()
    common_bonds = Domain.of(seen, min_molecules=MIN_MOLECULES).bond_types
    model.domain_ = replace(
        Domain.of(seen), bond_types=common_bonds, end_types=None, ranges=HALF_WIDTH_RANGE
    )
    model.usual_gap_ = conformal_quantile(np.abs(gaps[~held_out]))

    corrections, features = model.corrections(embedding, dft["bde"])
    errors, features = np.abs(corrections - gaps)[held_out], features[held_out]
    model.interval_ = ScaledInterval.fit(errors, features)
    save(model, folder / "bde-g4", overwrite=True)

    final = model.correct(embedding, dft)["bde"].take(np.flatnonzero(held_out))
    cross_fitted = cross_fitted_half_widths(
        errors, features, coverage_folds(table["skeleton"])[held_out]
    )
    half_widths = np.where(final.in_domain, cross_fitted, final.half_widths)
    errors = np.abs(final.values - g4[held_out])
    outcomes = pd.DataFrame(
        {
            "dft_mae": np.abs(gaps[held_out]),
            "g4_mae": errors,
            "coverage": errors <= half_widths,
            "half_width": half_widths,
            "in_domain": final.in_domain,
        }
    )
    subsets = np.full(len(outcomes), "all"), table["bond_type"].to_numpy()[held_out]
    scores = pd.concat(summarise_by(outcomes, each) for each in subsets).reset_index(names="subset")
    write_csv(scores, folder / "g4-scores.csv")
    return scores
