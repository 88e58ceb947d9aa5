"""The bond model: an encoder, its read-out, and perhaps a correction to a higher level."""

from dataclasses import dataclass

from qmolprop.errors import InputError, check_choice
from qmolprop.features.graph_rows import GraphRows
from qmolprop.pretrained.bonds.experiment import ExperimentLevel
from qmolprop.pretrained.bonds.levels import LevelCorrection
from qmolprop.pretrained.bonds.readout import BondReadout
from qmolprop.pretrained.bonds.table import LEVELS
from qmolprop.pretrained.encoder import TARGETS, BondEmbedding, PretrainedEncoder, shipped_encoder
from qmolprop.pretrained.heads import DEFAULT_HEAD, Head
from qmolprop.pretrained.shipped import load_shipped
from qmolprop.uncertainty.estimates import Estimate, Estimates


@dataclass(frozen=True)
class BondModel:
    """BDE and BDFE in kcal/mol. The parts must have been fitted to this very encoder."""

    encoder: PretrainedEncoder
    readout: BondReadout
    correction: LevelCorrection | ExperimentLevel | None = None

    def __post_init__(self) -> None:
        for part in (self.readout, self.correction):
            if part and part.encoder_checksum != self.encoder.checksum:
                raise InputError(
                    f"This {type(part).__name__} was fitted to another encoder. Rebuild it."
                )

    def estimate(self, rows: GraphRows, head: Head = DEFAULT_HEAD) -> Estimates:
        """Predict `bde` and `bdfe`. The rows should be each molecule's distinct bonds."""
        return self.estimate_embedded(self.encoder.embed(rows) if len(rows) else None, head)

    def estimate_embedded(
        self, embedding: BondEmbedding | None, head: Head = DEFAULT_HEAD
    ) -> Estimates:
        """Predict from this encoder's output, which is None for no bonds."""
        if self.correction and head.is_quantum:
            raise InputError("A level above DFT is for the default head only.")
        if embedding is None:
            return dict.fromkeys(TARGETS, Estimate.empty())
        dft = self.readout.estimate(embedding, head)
        return self.correction.correct(embedding, dft) if self.correction else dft


def shipped_bond_model(level: str = "dft") -> BondModel:
    """Return the model inside the package at one of `LEVELS`."""
    check_choice("level", level, LEVELS)
    correction = LEVELS[level].correction
    return BondModel(
        shipped_encoder(), load_shipped("bde"), load_shipped(correction) if correction else None
    )
