"""EPI Suite's vapour pressures, boiling points and melting points."""

import pandas as pd

from qmolprop.datasets.cas_numbers import by_cas_number
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.units import CELSIUS_ZERO_K

EPI_SUITE_DATA = f"{GITHUB}/USEtox/PyEPISuite/a4ac1c335c036f987e26bdbbeadf3db4a3e2669c/data"
_EPI_SUITE = f"{EPI_SUITE_DATA}/mpbpvp"
BOILING_POINT = Source(
    _EPI_SUITE,
    "Boiling_Point_PhysChem.csv",
    "d0d5671c27cb6b2c798c2b551121d60d1d63e47aa0373cf05c0e80451b5e02e9",
)
MELTING_POINT = Source(
    _EPI_SUITE,
    "Melting_Point_PhysChem.csv",
    "89dcfc4b700de6843d06a1a3500447b710a0fa73b3faa838d7cab6a721e9054f",
)
VAPOR_PRESSURE = Source(
    _EPI_SUITE,
    "Vapor_Pressure_PhysChem.csv",
    "e4760d1a01ee9f72fa7a2ecc031cc7fca2df8b1eef7150f8769d767c0c26d781",
)
_WIDEST_RANGE_DEGC = 5


def load_vapor_pressure() -> Curated:
    """Return EPI Suite's vapour pressures, at their temperatures. Some are extrapolated."""
    raw = pd.read_csv(VAPOR_PRESSURE.fetch())
    values = {
        TEMPERATURE.name: raw["VP temp (degC)"] + CELSIUS_ZERO_K,
        "vapor_pressure_log10_mmHg": raw["log VP"],
    }
    curated = by_cas_number(raw["CAS"], raw["MW"], values)
    return curate_measurements(curated, "vapor_pressure_log10_mmHg", disagreement=1.0)


def load_boiling_point() -> Curated:
    """Return EPI Suite's normal boiling points."""
    return _epi_temperatures(BOILING_POINT, "Boiling Pt (deg C)", "boiling_point_degC")


def boiling_points_degC() -> pd.Series:
    """Return the boiling points by skeleton, to check other tables against."""
    return load_boiling_point().table.groupby("skeleton")["boiling_point_degC"].median()


def load_melting_point() -> Curated:
    """Return EPI Suite's melting points."""
    return _epi_temperatures(MELTING_POINT, "Melt Pt (deg C)", "melting_point_degC")


def _epi_temperatures(source: Source, column: str, target: str) -> Curated:
    raw = pd.read_csv(source.fetch(), dtype={column: str})
    # A single value, or a narrow range such as "81-83". Bounds and decompositions are no values.
    ends = raw[column].str.extract(r"^\s*(-?\d+\.?\d*)(?:-(\d+\.?\d*))?\s*$").astype(float)
    is_value = ends[1].isna() | (ends[1] - ends[0]).between(0, _WIDEST_RANGE_DEGC)
    curated = by_cas_number(raw["CAS"], raw["Mol Wt"], {target: ends.mean(axis=1).where(is_value)})
    return curate_measurements(curated, target, disagreement=15)
