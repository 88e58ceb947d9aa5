"""Molecular properties from quantum, hybrid and classical models."""

from qmolprop.errors import InputError
from qmolprop.lazy import lazy_names

__version__ = "0.2.0"

_MODULES = {
    "predict_bde": "workflows.bde",
    "predict_properties": "workflows.properties",
    "screen": "workflows.screening.screen",
    "compute_bde": "workflows.compute",
    "suggest": "workflows.suggest",
    "export": "models.circuits",
    "circuit_angles": "models.circuits",
    "load": "storage",
    "save": "storage",
}
_PACKAGES = ("models", "nn", "progress", "quantum")
__all__ = ["InputError", *_MODULES]
__getattr__ = lazy_names(__name__, _MODULES, _PACKAGES)
