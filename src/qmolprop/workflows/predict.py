"""`qmolprop predict --model-path`."""

from pathlib import Path

from qmolprop.errors import InputError
from qmolprop.models.predictor import Predictor
from qmolprop.storage.folders import load


def load_predictor(path: Path) -> Predictor:
    """Return the model that `qmolprop train` wrote."""
    predictor = load(path)
    if not isinstance(predictor, Predictor):
        raise InputError(
            f"{path} holds a {type(predictor).__name__} with no featuriser. "
            "Use it from Python, or make a model with `qmolprop train`."
        )
    return predictor
