"""From the DFT level to our best estimate of a measurement."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from qmolprop.features.bond_features import rich_features
from qmolprop.pretrained.bonds.levels import LevelCorrection
from qmolprop.pretrained.bonds.readout import SMALL_SIZE
from qmolprop.pretrained.encoder import BondEmbedding
from qmolprop.uncertainty.estimates import Estimate, Estimates
from qmolprop.uncertainty.intervals import ScaledInterval


@dataclass
class ExperimentLevel:
    """A correction to the best computed values, and then a shift towards measured ones.

    The shift is linear in `shift_terms`, plus a weighted sum of `similarities` to measured bonds.
    Only `measured_types_` of bond are shifted, and by `largest_shift_` at most.
    """

    correction: LevelCorrection

    def __post_init__(self) -> None:
        self.measured_types_: list[str]
        self.term_weights_: NDArray[np.float64]  # of `shift_terms`
        self.projection_: NDArray[np.float32]  # of the embedding
        self.rich_scales_: NDArray[np.float32]
        self.known_: list[NDArray[np.float32]]  # the measured bonds' `views`
        self.known_weights_: NDArray[np.float64]
        self.largest_shift_: float
        self.interval_: ScaledInterval

    @property
    def encoder_checksum(self) -> str:
        return self.correction.encoder_checksum

    def views(self, embedding: BondEmbedding) -> list[NDArray[np.float32]]:
        """Return the bonds as the network sees them, and by their `rich` features."""
        rich = rich_features(embedding.rows) * self.rich_scales_
        return [embedding.vectors @ self.projection_, rich.astype(np.float32)]

    def correct(self, embedding: BondEmbedding, dft: Estimates) -> Estimates:
        """Return values and intervals for a measurement, with the DFT level's flags."""
        low, computed = dft["bde"], self.correction.correct(embedding, dft)["bde"]
        shifts = shift_terms(embedding, low, computed) @ self.term_weights_
        shifts += similarities(self.views(embedding), self.known_) @ self.known_weights_
        shifts = shifts.clip(-self.largest_shift_, self.largest_shift_)
        is_measured = np.isin(embedding.rows.bond_types(), self.measured_types_)
        changes = computed.values - low.values + np.where(is_measured, shifts, 0)

        half_widths = self.interval_.half_widths(uncertainty_features(low))
        # With no measurement to calibrate on, the computed level's own error is allowed for too.
        unmeasured = np.hypot(half_widths, computed.half_widths.clip(self.correction.usual_gap_))
        half_widths = np.where(is_measured, half_widths.clip(min=low.half_widths), unmeasured)
        return {
            target: replace(estimate, values=estimate.values + changes, half_widths=half_widths)
            for target, estimate in dft.items()
        }


def similarities(views: list[NDArray], known: list[NDArray]) -> NDArray[np.float64]:
    """Return `(bonds, known)`: the mean over the views of exp(-distance)."""
    pairs = zip(views, known, strict=True)
    each = [torch.cdist(torch.tensor(a).double(), torch.tensor(b).double()) for a, b in pairs]
    return torch.stack(each).neg_().exp_().mean(dim=0).numpy()


def shift_terms(embedding: BondEmbedding, dft: Estimate, computed: Estimate) -> NDArray:
    """Return the `(rows, 5)` linear terms of a shift, each of about unit size."""
    rows = embedding.rows
    assert rows.sites is not None
    strength, correction = (computed.values - 90) / 15, computed.values - dft.values
    excess_size = 3 * np.log(rows.sizes / SMALL_SIZE).clip(min=0)
    terms = [strength, correction, excess_size, rows.sites.is_atom, np.ones(len(rows))]
    return np.column_stack(terms)


def uncertainty_features(dft: Estimate) -> NDArray[np.float64]:
    """Return the terms of an interval's scale: the network's error, and the measurements' own."""
    return np.column_stack([dft.half_widths, np.ones(len(dft.values))])
