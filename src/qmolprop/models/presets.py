"""The papers' grids for nested search, and the amine paper's chosen networks."""

from typing import Any

from qmolprop.models.base import Grid

_STACK: Grid = {"width": [512, 1024, 2048], "n_layers": [1, 2, 3, 4]}
# The networks' grids are the amine paper's Table S1. The bond paper names what it tunes for SVR
# and RF but gives no values, so those are ours.
PAPER_GRIDS: dict[str, Grid] = {
    "svr": {"C": [1.0, 10.0], "gamma": [0.3, 1.5], "epsilon": [0.05, 0.2]},
    "rf": {"n_estimators": [50, 150], "max_depth": [8, None], "min_samples_split": [2, 10]},
    "mlp": {
        "hidden": [
            (2048, 1024, 512, 256, 128),
            (2048, 1024, 512, 256),
            (2048, 1024, 512),
            (1024, 1024, 1024),
            (1024, 512, 256, 128),
            (1024, 512, 256),
        ],
        "dropout": [0.1, 0.2],
    },
    "dmpnn": {"width": [512, 1024, 2048], "n_layers": [2, 3, 5]},  # 1, 2 or 4 steps after h0
    "gcn": _STACK,
    **{kind: _STACK | {"n_heads": [1, 2, 4, 8]} for kind in ("egc", "gat", "tcn")},
}

PAPER_TRAINING = {
    "recipe": "paper",
    "epochs": 300,
    "batch_size": 128,
    "learning_rate": 1e-3,
    "dropout": 0.1,
    "scale_targets": False,
}

# Table S2: for each property, the MLP and the best graph network.
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "pka": {
        "mlp": {"features": "maccs+avalon", "hidden": (1024, 512, 256)},
        "gcn": {"width": 2048, "n_layers": 4},
    },
    "viscosity": {
        "mlp": {"features": "rpair", "hidden": (1024, 512, 256, 128)},
        "dmpnn": {"width": 512, "n_layers": 2},
    },
    "vapor_pressure": {
        "mlp": {"features": "rpair", "hidden": (1024, 512, 256, 128), "dropout": 0.2},
        "dmpnn": {"width": 512, "n_layers": 2},
    },
    "boiling_point": {
        "mlp": {"features": "maccs+pcfp", "hidden": (2048, 1024, 512, 256)},
        "egc": {"width": 1024, "n_layers": 4, "n_heads": 4},
    },
    "melting_point": {
        "mlp": {"features": "maccs+avalon", "hidden": (2048, 1024, 512, 256, 128)},
        "egc": {"width": 1024, "n_layers": 2, "n_heads": 8},
    },
}
