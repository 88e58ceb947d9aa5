"""Training state on disk, so that an interrupted fit goes on where it stopped."""

import time
from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np
import safetensors.numpy
from safetensors.torch import load_file, save_file

from qmolprop.files import replacing
from qmolprop.nn.training import State

_SECONDS_BETWEEN_SAVES = 5.0


class Checkpoint:
    """One fit's file, named after its settings and data, so that no other fit resumes from it."""

    def __init__(self, folder: Path, identity: object) -> None:
        self.path = Path(folder) / f"{joblib.hash(identity)}.safetensors"
        self._saved_at = time.monotonic()

    def load(self) -> State | None:
        """Return the last saved state, if there is one."""
        return load_file(self.path) if self.path.exists() else None

    def save(self, state: State) -> None:
        """Write the state, unless one was written moments ago."""
        if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
            with replacing(self.path) as scratch:
                save_file(state, scratch)
            self._saved_at = time.monotonic()


def remembered(
    folder: Path | None, identity: object, compute: Callable[[], dict[str, np.ndarray]]
) -> dict[str, np.ndarray]:
    """Return what `compute` gives, from `folder` if a call with this `identity` has finished."""
    if folder is None:
        return compute()
    path = Checkpoint(folder, identity).path
    if not path.exists():
        arrays = {name: np.array(values, order="C") for name, values in compute().items()}
        with replacing(path) as scratch:
            safetensors.numpy.save_file(arrays, scratch)
    return safetensors.numpy.load_file(path)
