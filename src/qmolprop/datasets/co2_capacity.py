"""Measured CO2 uptake of amines."""

import pandas as pd

from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.measurements import curate_measurements

CO2_CAPTURE = Source(
    f"{GITHUB}/flaviucipcigan/ccus_amine_prediction_workflow"
    "/9c8ac8cedd88ec4f0e5fa81c35a873bbae9e4c8b/data",
    "ccs-98.csv",
    "879743d477465b003f5f4e65a1d2b6fbd69f54aedd7542b441c033c18839249f",
)


def load_co2_capacity() -> Curated:
    """Return the CO2 that 98 amines absorbed, in mol per mol of amine."""
    names = {"smiles": "smiles", "capacity_molco2_molamime": "capacity_mol_per_mol"}
    raw = pd.read_csv(CO2_CAPTURE.fetch(), sep="; ", engine="python")
    return curate_measurements(
        Curated(raw[list(names)].rename(columns=names)), "capacity_mol_per_mol", 0.3
    )
