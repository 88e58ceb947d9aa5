"""The public files: where they are, their checksums, and the cache that holds them."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from qmolprop import progress
from qmolprop.errors import InputError

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    """A file at a fixed commit of a public repository. `name` is that of the local copy."""

    folder_url: str
    name: str
    sha256: str
    published_name: str | None = None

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
        url = f"{self.folder_url}/{self.published_name or self.name}"
        try:
            with progress.task(f"Downloading {self.name}", None):
                return Path(pooch.retrieve(url, self.sha256, self.name, folder))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not download {url} ({error}). Save it as {path}, "
                "or set QMOLPROP_DATA_DIR to a folder that holds it."
            ) from error


def cache_dir() -> Path:
    """Return the user's cache folder for qmolprop."""
    return Path(pooch.os_cache("qmolprop"))


def data_dir() -> Path:
    """Return the folder of downloaded files."""
    return Path(os.environ.get("QMOLPROP_DATA_DIR") or cache_dir()).expanduser()
