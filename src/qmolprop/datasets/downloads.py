"""The public files: where they are, their checksums, and the cache that holds them."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from qmolprop import progress
from qmolprop.errors import InputError

_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    """A file at a fixed commit of a public repository."""

    folder_url: str
    name: str
    sha256: str

    def fetch(self) -> Path:
        """Return the checked local copy, downloading it if there is none."""
        folder = data_dir()
        path = folder / self.name
        if path.exists():
            if pooch.file_hash(str(path)) != self.sha256:
                raise InputError(
                    f"{path} is not the published file (its SHA-256 differs). "
                    "Move it away, and it will be downloaded again."
                )
            return path
        url = f"{self.folder_url}/{self.name}"
        try:
            with progress.task(f"Downloading {self.name}", None):
                return Path(pooch.retrieve(url, self.sha256, self.name, folder))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not download {url} ({error}). Put the file into {folder}, "
                "or set QMOLPROP_DATA_DIR to a folder that holds it."
            ) from error


def cache_dir() -> Path:
    """Return the user's cache folder for qmolprop."""
    return Path(pooch.os_cache("qmolprop"))


def data_dir() -> Path:
    """Return the folder of downloaded files."""
    return Path(os.environ.get("QMOLPROP_DATA_DIR") or cache_dir()).expanduser()


_HALOGENS = (
    f"{_HOST}/patonlab/BDE-db2/be02a7396b93a3228efbd1363a00b8a5f1151adc"
    "/Datasets/testing%20and%20improving%20training"
)
_EPI_SUITE = f"{_HOST}/USEtox/PyEPISuite/a4ac1c335c036f987e26bdbbeadf3db4a3e2669c/data/mpbpvp"

BOND_TABLE = Source(
    f"{_HOST}/NREL/alfabet/f1d9d05d7beb4ba819653f62e47da48a4c4ffd25/alfabet/model_files",
    "20201012_bonds_for_neighbors.csv.gz",
    "782c3d04a50598aeabd3c67733e28f81d9274f2acea285920a87f141cafbb5f2",
)
COMMERCIAL_HALIDES = Source(
    _HALOGENS,
    "test_set_commercial_set.csv",
    "9f1f4e63019d1f2aff2b0c2b0af79ce66d01cc7f9e2ab6b8577291e3487ccf19",
)
HALOCARBONS = Source(
    _HALOGENS,
    "test_set_cfc.csv",
    "7b36993a6fccf461c00de4f4b50ff8d852e39489fc7196dfd8445210fe717a7f",
)
PKA = Source(
    f"{_HOST}/dptech-corp/Uni-pKa/7cfbf6532d7e14f427abaed5859bd1001b4b6377/dataset",
    "dwar-iBond.tsv",
    "c5359e9d11afa21bfe59aa023afb8674d206440e9bf188c87de5506e1994d14d",
)
VISCOSITY = Source(
    f"{_HOST}/maxfleck/comment-deep-eyring-architecture"
    "/c8176a35b6fe35681969bf6395383ac9ca67bbd9/ini_data",
    "13321_2024_820_MOESM2_ESM_raw.csv",
    "8a8cb6810779d305922b25be1ea507f7de60a5eafec8ef8584571f32553d8fa0",
)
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
MIXTURE_VISCOSITY = Source(
    f"{_HOST}/chemcognition-lab/chemixhub/6b878cc39db059718c9a79d96e92fd5a61a2e5e6"
    "/datasets/logV/raw_data",
    "published_logV.csv",
    "8634c650c5f44e4705e1c0166636f63c18658720645c06e83176ee134cfe933b",
)
THERMOML_VISCOSITY = Source(
    f"{_HOST}/lilyminium/ash-sage-rc2/2dfc525760c94d19515acf7ecad8e3e9a6663ed2"
    "/01_download-data/physprop/intermediate/viscosities",
    "viscosities-subset.csv",
    "9d66d30ba74c5dbcb3ee256c7a02086b99fbad9d47b21d38be6eb270e538853d",
)
BRADLEY_MELTING_POINT = Source(
    f"{_HOST}/Yixli9811/Topic-Modeling-on-molecules/bb2df1b7c6219929c995b64243a1d3eedd9db3a4/data",
    "BradleyMeltingPointDataset.xlsx",
    "7dfd0e60bf1ea75907e725b038c099ebd713191fa2bf69a31c126a425e563b41",
)
CO2_CAPTURE = Source(
    f"{_HOST}/flaviucipcigan/ccus_amine_prediction_workflow"
    "/9c8ac8cedd88ec4f0e5fa81c35a873bbae9e4c8b/data",
    "ccs-98.csv",
    "879743d477465b003f5f4e65a1d2b6fbd69f54aedd7542b441c033c18839249f",
)
MEASURED_BONDS = Source(
    f"{_HOST}/pstjohn/bde_model_methods/95ddf051c684862799d05000e39637e6418b19ec/ibond",
    "BDE_DB.csv",
    "e3432075eac63a1a11b8d6027c0b9be4d2d1b5c0c6a1ea9992e4abe478571dc9",
)
