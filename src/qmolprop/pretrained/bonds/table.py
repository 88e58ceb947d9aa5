"""The levels that bond energies are given at. This file imports no torch."""

from typing import NamedTuple


class Level(NamedTuple):
    """`correction` is the shipped model that leads to the level from DFT.

    `measured_mae` is in kcal/mol, against iBonD: the model card has it.
    """

    name: str
    description: str
    correction: str | None
    measured_mae: float

    @property
    def label(self) -> str:
        return f"{self.name} level ({self.description})"


LEVELS = {
    "dft": Level("DFT", "M06-2X/def2-TZVP", None, 2.4),
    "g4": Level("G4", "a learnt correction", "bde-g4", 2.3),
    "experiment": Level("experiment", "an estimate of a measurement", "bde-experiment", 1.9),
}
