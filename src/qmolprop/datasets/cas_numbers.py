"""Structures for tables that give only CAS numbers."""

from functools import cache

import numpy as np
import pandas as pd

from qmolprop import progress
from qmolprop.datasets.curation import Curated


def by_cas_number(cas: pd.Series, masses: pd.Series | None, values: dict) -> Curated:
    """Return `smiles` and the `values`, for the rows whose structure has the stated molar mass."""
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
