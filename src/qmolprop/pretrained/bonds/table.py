"""The levels that bond energies are given at. This file imports no torch."""

from typing import NamedTuple


class Level(NamedTuple):
    """`correction` is the shipped model that leads to the level from DFT.

    `measured_mae` is in kcal/mol, against iBonD: see `reproduce bde --extensions`.
    """

    label: str
    correction: str | None
    measured_mae: float


LEVELS = {
    "dft": Level("DFT level (M06-2X/def2-TZVP)", None, 2.5),
    "g4": Level("G4 level", "bde-g4", 2.5),
}
