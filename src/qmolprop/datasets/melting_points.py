"""All melting points whose terms let us ship what is learnt from them."""

import pandas as pd

from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.epi_suite import load_melting_point
from qmolprop.datasets.measurements import curate_measurements

BRADLEY_MELTING_POINT = Source(
    f"{GITHUB}/Yixli9811/Topic-Modeling-on-molecules/bb2df1b7c6219929c995b64243a1d3eedd9db3a4/data",
    "BradleyMeltingPointDataset.xlsx",
    "7dfd0e60bf1ea75907e725b038c099ebd713191fa2bf69a31c126a425e563b41",
)
_TARGET = "melting_point_degC"


def load_all_melting_points() -> Curated:
    """Return Bradley's open set joined with EPI Suite's."""
    raw = pd.read_excel(BRADLEY_MELTING_POINT.fetch(), engine="calamine")
    bradley = raw.loc[raw["donotuse"].isna(), ["smiles", "mpC"]]
    table = pd.concat(
        [
            bradley.rename(columns={"mpC": _TARGET}),
            load_melting_point().table.drop(columns="skeleton"),
        ]
    )
    return curate_measurements(Curated(table), _TARGET, 15, outvote=True)
