"""Solubility in water, and partition between octanol and water."""

import pandas as pd

from qmolprop.datasets.cas_numbers import by_cas_number
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.epi_suite import EPI_SUITE_DATA
from qmolprop.datasets.measurements import curate_measurements

AQSOLDB = Source(
    f"{GITHUB}/mcsorkun/AqSolDB/8e02b548fd9a78778ff89a5aa9a460d1a289cc3a/results",
    "data_curated.csv",
    "363a42a4e4ea8e6039758146d34efdd95cde2da81c665316cacc1869e0a805ed",
)
PARTITION = Source(
    f"{EPI_SUITE_DATA}/kowwin",
    "kow.csv",
    "40fbf8505d9e593487b7d200c3335f5c2154846f44bb244cd77880820e6e9d6b",
)
_SOLUBILITY, _LOG_P = "water_solubility_log10_mol_L", "log_p"


def load_water_solubility() -> Curated:
    """Return AqSolDB's neutral molecules. A miscible liquid's value is nominal."""
    raw = pd.read_csv(AQSOLDB.fetch())
    curated = Curated(pd.DataFrame({"smiles": raw["SMILES"], _SOLUBILITY: raw["Solubility"]}))
    curated.drop(raw["SD"] > 1, "its sources disagree")
    return curate_measurements(curated, _SOLUBILITY, disagreement=1.0)


def load_log_p() -> Curated:
    """Return EPI Suite's measured log10 of the octanol-water partition coefficient."""
    raw = pd.read_csv(PARTITION.fetch())
    masses = raw["Mol Formula"].map(_molar_mass)
    curated = by_cas_number(raw["CASRN"], masses, {_LOG_P: raw["logKow_exp"]})
    return curate_measurements(curated, _LOG_P, disagreement=1.0)


def _molar_mass(formula: str) -> float:
    """The table writes a count after every element, and some symbols in capitals: C6H5CL1."""
    from chemicals.elements import molecular_weight, simple_formula_parser

    try:
        return molecular_weight(simple_formula_parser(formula.title()))
    except ValueError:
        return float("nan")
