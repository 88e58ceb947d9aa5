"""The models inside the package."""

from functools import cache
from pathlib import Path
from typing import Any

from qmolprop.storage.folders import load

WEIGHTS_FOLDER = Path(__file__).with_name("weights")


@cache
def load_shipped(name: str) -> Any:
    """Return the model in a folder of `WEIGHTS_FOLDER`, loading it once. Do not change it."""
    return load(WEIGHTS_FOLDER / name)
