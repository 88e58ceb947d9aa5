"""Viscosities of pure liquids."""

import numpy as np
import pandas as pd

from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.tables.conditions import TEMPERATURE

VISCOSITY = Source(
    f"{GITHUB}/maxfleck/comment-deep-eyring-architecture"
    "/c8176a35b6fe35681969bf6395383ac9ca67bbd9/ini_data",
    "13321_2024_820_MOESM2_ESM_raw.csv",
    "8a8cb6810779d305922b25be1ea507f7de60a5eafec8ef8584571f32553d8fa0",
)
MIXTURE_VISCOSITY = Source(
    f"{GITHUB}/chemcognition-lab/chemixhub/6b878cc39db059718c9a79d96e92fd5a61a2e5e6"
    "/datasets/logV/raw_data",
    "published_logV.csv",
    "8634c650c5f44e4705e1c0166636f63c18658720645c06e83176ee134cfe933b",
)
THERMOML_VISCOSITY = Source(
    f"{GITHUB}/lilyminium/ash-sage-rc2/2dfc525760c94d19515acf7ecad8e3e9a6663ed2"
    "/01_download-data/physprop/intermediate/viscosities",
    "viscosities-subset.csv",
    "9d66d30ba74c5dbcb3ee256c7a02086b99fbad9d47b21d38be6eb270e538853d",
)
_TARGET = "viscosity_log10_cP"
_DIISOPROPANOLAMINE = "CC(O)CNCC(C)O"


def load_viscosity() -> Curated:
    """Return Chew's viscosities of pure liquids, at their temperatures."""
    names = {
        "CANON_SMILES": "smiles",
        "Temperature (K)": TEMPERATURE.name,
        "log(Viscosity)": _TARGET,
    }
    curated = Curated(pd.read_csv(VISCOSITY.fetch())[list(names)].rename(columns=names))
    reason = "known error (diisopropanolamine)"
    curated.drop(curated.table["smiles"] == _DIISOPROPANOLAMINE, reason)
    return curate_measurements(curated, _TARGET, disagreement=0.3)


def load_open_viscosities() -> Curated:
    """Return the pure liquids of both sources that allow any use. ThermoML's repeats prevail."""
    mixtures = pd.read_csv(MIXTURE_VISCOSITY.fetch())
    pure = mixtures[(mixtures["comp_0"] == 1) | (mixtures["comp_1"] == 1)]
    archive = pd.read_csv(THERMOML_VISCOSITY.fetch(), low_memory=False)
    archive = archive[archive["N Components"] == 1]
    sources = [
        (pure["SMILES_0"].where(pure["comp_0"] == 1, pure["SMILES_1"]), pure["T"], pure["logV"]),
        (
            archive["Component 1"],
            archive["Temperature (K)"],
            np.log10(archive["Viscosity Value (Pa * s)"] * 1000),
        ),
    ]
    table = pd.concat(
        pd.DataFrame({"smiles": smiles, TEMPERATURE.name: kelvin.round() + 0.15, _TARGET: value})
        for smiles, kelvin, value in sources
    )
    table[TEMPERATURE.name] = table[TEMPERATURE.name].round(2)
    return curate_measurements(Curated(table), _TARGET, 0.2, outvote=True)
