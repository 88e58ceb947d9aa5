"""A learnt correction from the DFT level to a higher one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import nn

from qmolprop.nn.network import MLPEncoder, Network
from qmolprop.nn.training import predict
from qmolprop.pretrained.bonds.readout import HALF_WIDTH, WORDINGS
from qmolprop.pretrained.encoder import BondEmbedding
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.estimates import Estimate, Estimates, first_flags
from qmolprop.uncertainty.intervals import ScaledInterval

UNIT_KCAL_MOL = 3.0
HIDDEN = (192, 96)


@dataclass
class LevelCorrection:
    """High level less DFT: the mean of MLPs on the embedding of the encoder with this checksum.

    `usual_gap_` is the 90th percentile of the differences between the two levels.
    """

    encoder_checksum: str
    n_inputs: int
    n_members: int

    def __post_init__(self) -> None:
        self.network_: nn.ModuleList
        self.offset_: NDArray[np.float32]
        self.scale_: NDArray[np.float32]
        self.domain_: Domain
        self.interval_: ScaledInterval
        self.usual_gap_: float

    def build(self) -> nn.ModuleList:
        """Return the untrained members."""
        return nn.ModuleList(
            Network(MLPEncoder(self.n_inputs, HIDDEN, 0.05), nn.Linear(HIDDEN[-1], 1))
            for _ in range(self.n_members)
        )

    def corrections(self, embedding: BondEmbedding, dft: Estimate) -> tuple[NDArray, NDArray]:
        """Return the corrections in kcal/mol, and their uncertainty features."""
        inputs, rows = (embedding.vectors - self.offset_) / self.scale_, embedding.rows
        each = UNIT_KCAL_MOL * np.hstack([predict(member, inputs) for member in self.network_])
        has_nitrogen = rows.count_atoms(rows.graphs.is_element("N")) > 0
        features = [each.std(axis=1), dft.half_widths, has_nitrogen, np.ones(len(rows))]
        return each.mean(axis=1, dtype=np.float64), np.column_stack(features)

    def correct(self, embedding: BondEmbedding, dft: Estimates) -> Estimates:
        """Return the higher level. The BDFE gets the BDE's correction, and keeps DFT's entropy."""
        rows, low = embedding.rows, dft["bde"]
        corrections, features = self.corrections(embedding, low)
        unfamiliar = first_flags(self.domain_.bond_flags(rows), self.domain_.molecule_flags(rows))
        is_familiar = unfamiliar == ""
        # Where the corrector has seen nothing like the bond, a large correction is a guess.
        limit = np.where(is_familiar, np.inf, self.usual_gap_)
        corrections = corrections.clip(-limit, limit)
        least = np.where(is_familiar & low.in_domain, 0, low.half_widths + self.usual_gap_)
        half_widths = self.interval_.half_widths(features).clip(min=least)
        too_wide = self.domain_.range_flags(len(rows), {HALF_WIDTH: half_widths}, WORDINGS)
        own = first_flags(unfamiliar, too_wide)
        own[own != ""] += ", at this level"
        flags = first_flags(low.flags, own)
        return {
            target: Estimate(estimate.values + corrections, half_widths, flags)
            for target, estimate in dft.items()
        }
