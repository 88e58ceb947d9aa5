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
ENAMINE_MELTING_POINT = Source(
    f"{GITHUB}/nadinulrich/MP_prediction/35a324d6a9ad5766b5c78d0d5b0591e7569d5921/Data"
    "/Models_with_literature_datasets/Results"
    "/trained_on_complete_curated_dataset_with_data_augmentation",
    "consensus_Enamine_trained_on_complete_dataset.csv",
    "2b0d96b0b7e221c8a66083ec579eb8350ad02d3c5164370ead4c89867b8f5f47",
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


def load_enamine_melting_points() -> Curated:
    """Return the measured melting points of Enamine's drug-like compounds."""
    raw = pd.read_csv(ENAMINE_MELTING_POINT.fetch())
    table = pd.DataFrame({"smiles": raw["SMILES"], _TARGET: raw["Mpexp"].astype(float)})
    return curate_measurements(Curated(table), _TARGET, 15)
