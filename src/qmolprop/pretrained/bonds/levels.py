"""The levels of theory that `qmolprop bde` gives: DFT, and its learnt correction to G4."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from torch import nn

from qmolprop import storage
from qmolprop.errors import InputError, check_choice
from qmolprop.features.graphs import ELEMENTS, GraphRows
from qmolprop.nn.network import MLPEncoder, Network
from qmolprop.nn.training import predict
from qmolprop.pretrained.bonds.predictor import (
    MAX_HALF_WIDTH_IN_DOMAIN,
    BondEstimates,
    BondPredictor,
    shipped_bond_predictor,
)
from qmolprop.pretrained.heads import SHIPPED
from qmolprop.uncertainty.domain import Domain

LEVELS = ("dft", "g4")
UNIT_KCAL_MOL = 3.0
HIDDEN = (192, 96)


@dataclass
class LevelCorrection:
    """High level less DFT, as the mean of MLPs on the shipped bond model's embedding.

    A half-width is `doubts @ doubt_weights_` times `quantile_`. Outside the high-level data's
    domain it is at least DFT's own plus `usual_gap_`, the 90th percentile of the differences.
    """

    n_inputs: int
    n_members: int

    def __post_init__(self) -> None:
        self.network_: nn.ModuleList
        self.offset_: NDArray[np.float32]
        self.scale_: NDArray[np.float32]
        self.domain_: Domain
        self.bond_types_: list[str]
        self.doubt_weights_: NDArray[np.float64]
        self.quantile_: float
        self.usual_gap_: float

    def build(self) -> nn.ModuleList:
        """Return the untrained members."""
        return nn.ModuleList(
            Network(MLPEncoder(self.n_inputs, HIDDEN, 0.05), nn.Linear(HIDDEN[-1], 1))
            for _ in range(self.n_members)
        )

    def evaluate(self, rows: GraphRows, low: BondEstimates) -> tuple[NDArray, NDArray]:
        """Return the corrections, and the non-negative terms that an interval is made of."""
        inputs = (low.embedding - self.offset_) / self.scale_
        each = UNIT_KCAL_MOL * np.hstack([predict(member, inputs) for member in self.network_])
        has_nitrogen = rows.count_atoms(rows.graphs.atoms[:, 0] == ELEMENTS.index("N")) > 0
        doubts = [each.std(axis=1), low.half_widths[:, 0], has_nitrogen, np.ones(len(rows))]
        return each.mean(axis=1, dtype=np.float64), np.column_stack(doubts)

    def contains(self, rows: GraphRows, bond_types: list[str]) -> NDArray[np.bool_]:
        """Return whether the high-level data has such molecules and bonds."""
        return self.domain_.contains(rows) & np.isin(bond_types, self.bond_types_)

    def estimate(self, rows: GraphRows, bond_types: list[str]) -> BondEstimates:
        """Predict. The BDFE gets the BDE's correction, and so keeps DFT's entropy."""
        low = shipped_bond_predictor().estimate(rows, bond_types)
        correction, doubts = self.evaluate(rows, low)
        half_widths, inside = (
            doubts @ self.doubt_weights_ * self.quantile_,
            self.contains(rows, bond_types),
        )
        floor = np.where(inside, 0, low.half_widths[:, 0] + self.usual_gap_)
        half_widths = np.maximum(half_widths, floor)
        # Where the corrector has seen nothing like the bond, a large correction is a guess.
        limit = np.where(inside, np.inf, self.usual_gap_)
        energies = low.energies + correction.clip(-limit, limit)[:, None]
        in_domain = inside & (half_widths <= MAX_HALF_WIDTH_IN_DOMAIN)
        return BondEstimates(energies, half_widths[:, None].repeat(2, 1), in_domain, low.embedding)


@cache
def shipped_level(
    level: str, head: str = "default", noise: str | None = None
) -> BondPredictor | LevelCorrection:
    """Return the model inside the package that `estimate`s bonds at this level."""
    check_choice("level", level, LEVELS)
    if level == "dft":
        return shipped_bond_predictor(head, noise)
    if (head, noise) != ("default", None):
        raise InputError("The G4 correction is for the default head only.")
    return storage.load(SHIPPED / "bde-g4")
