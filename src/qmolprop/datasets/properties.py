"""The five measured properties of the amine paper, and handbook boiling points."""

from functools import cache

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.molecules import parse
from qmolprop.datasets import downloads
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.measurements import finish
from qmolprop.errors import InputError
from qmolprop.tables.columns import CELSIUS_ZERO_K, TEMPERATURE

_WIDEST_RANGE_DEGC = 5
_PROTONATED_NITROGEN = Chem.MolFromSmarts("[#7+;!H0]")
_DIISOPROPANOLAMINE = "CC(O)CNCC(C)O"


def load_pka() -> Curated:
    """Return the pKa of each neutral base's first protonation, where that is on nitrogen."""
    raw = pd.read_csv(downloads.PKA.fetch(), sep="\t")
    bases = [_neutral_base(text) for text in progress.track(raw["SMILES"], "Reading reactions")]
    curated = Curated(pd.DataFrame({"smiles": bases, "pka": raw["TARGET"]}))
    curated.drop(curated.table["smiles"].isna(), "not a neutral base protonated on nitrogen")
    return finish(curated, "pka", disagreement=1.0)


def load_viscosity() -> Curated:
    """Return Chew's viscosities of pure liquids, at their temperatures."""
    names = {
        "CANON_SMILES": "smiles",
        "Temperature (K)": TEMPERATURE,
        "log(Viscosity)": "viscosity_log10_cP",
    }
    curated = Curated(pd.read_csv(downloads.VISCOSITY.fetch())[list(names)].rename(columns=names))
    reason = "known error (diisopropanolamine)"
    curated.drop(curated.table["smiles"] == _DIISOPROPANOLAMINE, reason)
    return finish(curated, "viscosity_log10_cP", disagreement=0.3)


def load_vapor_pressure() -> Curated:
    """Return EPI Suite's vapour pressures, at their temperatures. Some are extrapolated."""
    raw = pd.read_csv(downloads.VAPOR_PRESSURE.fetch())
    values = {
        TEMPERATURE: raw["VP temp (degC)"] + CELSIUS_ZERO_K,
        "vapor_pressure_log10_mmHg": raw["log VP"],
    }
    curated = _by_cas_number(raw["CAS"], raw["MW"], values)
    return finish(curated, "vapor_pressure_log10_mmHg", disagreement=1.0)


def load_boiling_point() -> Curated:
    """Return EPI Suite's normal boiling points."""
    return _epi_temperatures(downloads.BOILING_POINT, "Boiling Pt (deg C)", "boiling_point_degC")


def load_melting_point() -> Curated:
    """Return EPI Suite's melting points."""
    return _epi_temperatures(downloads.MELTING_POINT, "Melt Pt (deg C)", "melting_point_degC")


def load_handbook_boiling_point() -> Curated:
    """Return the CRC Handbook's boiling points that the `chemicals` package holds; no download."""
    from chemicals.miscdata import CRC_organic_data

    raw = CRC_organic_data["Tb"].dropna().reset_index()
    values = {"boiling_point_degC": raw["Tb"] - CELSIUS_ZERO_K}
    return finish(_by_cas_number(raw["CAS"], None, values), "boiling_point_degC", disagreement=15)


def load_co2_capacity() -> Curated:
    """Return the CO2 that 98 amines absorbed, in mol per mol of amine."""
    names = {"smiles": "smiles", "capacity_molco2_molamime": "capacity_mol_per_mol"}
    raw = pd.read_csv(downloads.CO2_CAPTURE.fetch(), sep="; ", engine="python")
    return finish(Curated(raw[list(names)].rename(columns=names)), "capacity_mol_per_mol", 0.3)


def _epi_temperatures(source: downloads.Source, column: str, target: str) -> Curated:
    raw = pd.read_csv(source.fetch(), dtype={column: str})
    # A single value, or a narrow range such as "81-83". Bounds and decompositions are no values.
    ends = raw[column].str.extract(r"^\s*(-?\d+\.?\d*)(?:-(\d+\.?\d*))?\s*$").astype(float)
    is_value = ends[1].isna() | (ends[1] - ends[0]).between(0, _WIDEST_RANGE_DEGC)
    curated = _by_cas_number(raw["CAS"], raw["Mol Wt"], {target: ends.mean(axis=1).where(is_value)})
    return finish(curated, target, disagreement=15)


def _by_cas_number(cas: pd.Series, masses: pd.Series | None, values: dict) -> Curated:
    found = [_look_up(number) for number in progress.track(cas, "Looking up structures")]
    smiles, known_masses = zip(*found, strict=True)
    wrong = masses is not None and ~np.isclose(masses, known_masses, rtol=0.005)
    curated = Curated(pd.DataFrame({"smiles": smiles, "wrong": wrong, **values}))
    curated.drop(curated.table["smiles"].isna(), "no structure for the CAS number")
    curated.drop(curated.table.pop("wrong"), "molar mass does not match the structure")
    return curated


@cache
def _look_up(cas: str) -> tuple[str | None, float]:
    from chemicals.identifiers import check_CAS, get_pubchem_db

    entry = get_pubchem_db().search_CAS(cas) if check_CAS(cas) else None
    return (entry.smiles, entry.MW) if entry else (None, np.nan)


def _neutral_base(reaction: str) -> str | None:
    """Return the base of `acid microstates>>base microstates`, if the step is B + H+ on N."""
    try:
        acids, bases = ([parse(text) for text in side.split(",")] for side in reaction.split(">>"))
    except InputError:
        return None
    # A zwitterion among the bases means that the proton goes to oxygen, as in an amino acid.
    if any(Chem.GetFormalCharge(b) or b.HasSubstructMatch(_PROTONATED_NITROGEN) for b in bases):
        return None
    on_nitrogen = any(acid.HasSubstructMatch(_PROTONATED_NITROGEN) for acid in acids)
    return Chem.MolToSmiles(bases[0]) if on_nitrogen else None
