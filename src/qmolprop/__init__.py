"""Molecular properties from quantum, hybrid and classical models."""

from typing import TYPE_CHECKING

from qmolprop.errors import InputError
from qmolprop.lazy import lazy_names

__version__ = "0.3.0"

__all__ = [
    "InputError",
    "circuit_angles",
    "compare",
    "compute_bde",
    "export",
    "featurize",
    "load",
    "load_dataset",
    "predict_bde",
    "predict_properties",
    "save",
    "screen",
    "suggest",
    "train",
]

if TYPE_CHECKING:
    from qmolprop import models as models
    from qmolprop import nn as nn
    from qmolprop import parallel as parallel
    from qmolprop import progress as progress
    from qmolprop import quantum as quantum
    from qmolprop.datasets.registry import load_dataset
    from qmolprop.models.circuits import circuit_angles, export
    from qmolprop.storage.folders import load, save
    from qmolprop.workflows.bde import predict_bde
    from qmolprop.workflows.compute import compute_bde
    from qmolprop.workflows.learning import compare, featurize, train
    from qmolprop.workflows.properties import predict_properties
    from qmolprop.workflows.screening.screen import screen
    from qmolprop.workflows.suggest import suggest
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "circuit_angles": "models.circuits.circuit_angles",
            "compare": "workflows.learning.compare",
            "compute_bde": "workflows.compute.compute_bde",
            "export": "models.circuits.export",
            "featurize": "workflows.learning.featurize",
            "load": "storage.folders.load",
            "load_dataset": "datasets.registry.load_dataset",
            "predict_bde": "workflows.bde.predict_bde",
            "predict_properties": "workflows.properties.predict_properties",
            "save": "storage.folders.save",
            "screen": "workflows.screening.screen.screen",
            "suggest": "workflows.suggest.suggest",
            "train": "workflows.learning.train",
        },
        ("models", "nn", "parallel", "progress", "quantum"),
    )
