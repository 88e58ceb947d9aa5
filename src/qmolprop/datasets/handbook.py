"""Boiling points that need no download."""

from qmolprop.datasets.cas_numbers import by_cas_number
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.units import CELSIUS_ZERO_K


def load_handbook_boiling_point() -> Curated:
    """Return the CRC Handbook's boiling points that the `chemicals` package holds; no download."""
    from chemicals.miscdata import CRC_organic_data

    raw = CRC_organic_data["Tb"].dropna().reset_index()
    values = {"boiling_point_degC": raw["Tb"] - CELSIUS_ZERO_K}
    return curate_measurements(
        by_cas_number(raw["CAS"], None, values), "boiling_point_degC", disagreement=15
    )
