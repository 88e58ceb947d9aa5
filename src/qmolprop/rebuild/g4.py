"""`qmolprop rebuild --model bde-g4`: how the shipped correction to G4 is made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.datasets.bond_corpus import tested_skeletons
from qmolprop.datasets.computed_levels import read_g4
from qmolprop.datasets.splits import coverage_folds
from qmolprop.features.graph_rows import graph_rows
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import Schedule, torch_device, train
from qmolprop.pretrained.bonds.levels import UNIT_KCAL_MOL, LevelCorrection
from qmolprop.pretrained.bonds.model import shipped_bond_model
from qmolprop.pretrained.encoder import BondEmbedding, shipped_encoder
from qmolprop.rebuild.bond_calibration import summarise_by
from qmolprop.rebuild.bond_levels import is_held_out
from qmolprop.rebuild.bonds import HALF_WIDTH_RANGE, MIN_MOLECULES
from qmolprop.storage.folders import save
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.estimates import Estimates
from qmolprop.uncertainty.intervals import (
    ScaledInterval,
    conformal_quantile,
    cross_fitted_half_widths,
)

N_MEMBERS = 4
EPOCHS = 40


def rebuild_g4_model(
    folder: Path, files: Sequence[Path], *, epochs: int = EPOCHS, device: str = "cpu", seed: int = 0
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/bde-g4`, and return `g4-scores.csv`."""
    table = read_g4(files)
    model = fit_correction(table, epochs=epochs, device=device, seed=seed)
    save(model, folder / "bde-g4", overwrite=True)
    scores = _score(model, table[is_held_out(table)])
    write_csv(scores, folder / "g4-scores.csv")
    return scores


def fit_correction(table: pd.DataFrame, *, epochs: int, device: str, seed: int) -> LevelCorrection:
    """Learn the way from the shipped DFT level to the table's `bde`.

    The fixed fifth that the shipped encoder never saw is held out here too, and calibrates.
    """
    held_out, is_tested = is_held_out(table), table["skeleton"].isin(tested_skeletons())
    embedding, dft, gaps = gaps_from_dft(table[~held_out & ~is_tested])
    vectors, seen = embedding.vectors, embedding.rows
    model = LevelCorrection(shipped_encoder().checksum, vectors.shape[1], N_MEMBERS)
    model.offset_, model.scale_ = vectors.mean(axis=0), vectors.std(axis=0)
    with seeded(seed):
        model.network_ = model.build()
    inputs = (vectors - model.offset_) / model.scale_
    targets = (gaps[:, None] / UNIT_KCAL_MOL).astype("f4")
    schedule = Schedule(epochs, batch_size=128, learning_rate=2e-3, weight_decay=0.1, loss="mae")
    for number, member in enumerate(model.network_):
        train(member.to(torch_device(device)), inputs, targets, schedule, seed=seed + number)
    model.network_.cpu()
    common_bonds = Domain.of(seen, min_molecules=MIN_MOLECULES).bond_types
    model.domain_ = replace(  # the DFT level judges crowding
        Domain.of(seen),
        bond_types=common_bonds,
        end_types=None,
        most_branches=None,
        ranges=HALF_WIDTH_RANGE,
    )
    model.usual_gap_ = conformal_quantile(np.abs(gaps))

    embedding, dft, gaps = gaps_from_dft(table[held_out])
    corrections, features = model.corrections(embedding, dft["bde"])
    model.interval_ = ScaledInterval.fit(np.abs(corrections - gaps), features)
    return model


def gaps_from_dft(table: pd.DataFrame) -> tuple[BondEmbedding, Estimates, NDArray]:
    """Return the bonds' embedding, their DFT level, and how far the table's `bde` lies above it."""
    dft_model = shipped_bond_model()
    embedding = dft_model.encoder.embed(graph_rows(table))
    dft = dft_model.estimate_embedded(embedding)
    return embedding, dft, table["bde"].to_numpy() - dft["bde"].values


def _score(model: LevelCorrection, table: pd.DataFrame) -> pd.DataFrame:
    """These bonds calibrated the interval, so each is judged by one made without its molecule."""
    embedding, dft, gaps = gaps_from_dft(table)
    corrections, features = model.corrections(embedding, dft["bde"])
    folds = coverage_folds(table["skeleton"])
    cross_fitted = cross_fitted_half_widths(np.abs(corrections - gaps), features, folds)
    final = model.correct(embedding, dft)["bde"]
    half_widths = np.where(final.in_domain, cross_fitted, final.half_widths)
    errors = np.abs(final.values - table["bde"].to_numpy())
    outcomes = pd.DataFrame(
        {
            "dft_mae": np.abs(gaps),
            "g4_mae": errors,
            "coverage": errors <= half_widths,
            "half_width": half_widths,
            "in_domain": final.in_domain,
        }
    )
    subsets = np.full(len(outcomes), "all"), table["bond_type"].to_numpy()
    return pd.concat(summarise_by(outcomes, each) for each in subsets).reset_index(names="subset")
