"""`qmolprop rebuild --model bde-g4`: how the shipped correction to G4 is made."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from qmolprop import storage
from qmolprop.datasets.bonds import curate_bonds
from qmolprop.datasets.splits import fixed_folds
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import graph_rows
from qmolprop.nn.training import Schedule, train
from qmolprop.pretrained.bonds.levels import UNIT_KCAL_MOL, LevelCorrection
from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor
from qmolprop.rebuild.bonds import common_kinds
from qmolprop.tables.writing import write_csv
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.intervals import conformal_quantile, doubt_weights

N_MEMBERS = 4
EPOCHS = 40


def rebuild_g4_model(
    folder: Path, g4_file: Path | None, *, epochs: int = EPOCHS, device: str = "cpu", seed: int = 0
) -> pd.DataFrame:
    """Train, calibrate and score; write `folder/bde-g4`, and return `g4-scores.csv`.

    The fixed fifth that the bond model's encoder never saw is held out here too.
    """
    if g4_file is None:
        raise InputError("Give the table of G4 energies with -i; the model card describes it.")
    table = curate_bonds(pd.read_csv(g4_file)).table
    rows, types = graph_rows(table), table["bond_type"].to_numpy()
    low = shipped_bond_predictor().estimate(rows, types.tolist())
    gaps = table["bde"].to_numpy() - low.energies[:, 0]
    held_out = fixed_folds(table["skeleton"]) == 0
    seen = np.flatnonzero(~held_out)

    embedding = low.embedding[seen]
    model = LevelCorrection(embedding.shape[1], N_MEMBERS)
    model.offset_, model.scale_ = embedding.mean(axis=0), embedding.std(axis=0)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model.network_ = model.build()
    inputs = (embedding - model.offset_) / model.scale_
    targets = (gaps[seen, None] / UNIT_KCAL_MOL).astype("f4")
    schedule = Schedule(epochs, 128, 2e-3, 0.1, loss="mae")
    for number, member in enumerate(model.network_):
        train(member.to(device), inputs, targets, schedule, seed=seed + number)
    model.network_.cpu()
    model.domain_ = Domain.of(rows[seen])
    model.bond_types_ = common_kinds(types[seen], rows.graph[seen])
    model.usual_gap_ = conformal_quantile(np.abs(gaps[seen]))

    correction, doubts = model.evaluate(rows, low)
    errors, fold = np.abs(correction - gaps), fixed_folds(table["skeleton"], 7)
    half_widths = np.zeros(len(table))
    for left_out in (*range(7), None):  # coverage is cross-fitted; the last pass uses all
        fit = held_out & (fold != left_out)
        model.doubt_weights_ = doubt_weights(doubts[fit], errors[fit])
        spread = doubts @ model.doubt_weights_
        model.quantile_ = conformal_quantile(errors[fit] / spread[fit])
        half_widths[fold == left_out] = model.quantile_ * spread[fold == left_out]
    storage.save(model, folder / "bde-g4", overwrite=True)

    final = model.estimate(rows, types.tolist())
    half_widths = np.where(final.in_domain, half_widths, final.half_widths[:, 0])
    errors = np.abs(final.energies[:, 0] - table["bde"].to_numpy())
    outcomes = pd.DataFrame(
        {
            "dft_mae": np.abs(gaps),
            "g4_mae": errors,
            "coverage": errors <= half_widths,
            "half_width": half_widths,
            "in_domain": final.in_domain,
        }
    )[held_out]
    by_subset = pd.concat([outcomes.assign(subset="all"), outcomes.assign(subset=types[held_out])])
    grouped = by_subset.groupby("subset")
    scores = grouped.size().to_frame("bonds").join(grouped.mean()).reset_index()
    write_csv(scores, folder / "g4-scores.csv")
    return scores
