"""Flash points. Open and closed cups are mixed."""

import pandas as pd

from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.epi_suite import boiling_points_degC
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.units import CELSIUS_ZERO_K

FLASH_POINTS = Source(
    f"{GITHUB}/cheminfo/molecule-features/68097d0abd2265aa381d9c36ea58d68fb6e16e43/data/flashpoint",
    "flashpoint.csv",
    "7caa4820a65fd4dd13a804d3dd136e724dbfd490431587506cb318b8dff25bb3",
    published_name="data.csv",
)
_TARGET = "flash_point_degC"


def load_flash_point() -> Curated:
    """Return Sun et al.'s collection, less the values above the boiling point."""
    raw = pd.read_csv(FLASH_POINTS.fetch())
    table = pd.DataFrame({"smiles": raw["smiles"], _TARGET: raw["flashpoint"] - CELSIUS_ZERO_K})
    curated = curate_measurements(Curated(table), _TARGET, 20, outvote=True)
    boiling = curated.table["skeleton"].map(boiling_points_degC())
    curated.drop(curated.table[_TARGET] > boiling, "above the boiling point")
    return curated
