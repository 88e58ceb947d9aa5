"""scikit-learn regressors and wrappers, and the model file format."""

from qmolprop.lazy import lazy_names

_MODULES = {
    "VQR": "variational",
    "QNN": "variational",
    "QCNN": "variational",
    "QRF": "variational",
    "QSVR": "support_vector",
    "SVR": "support_vector",
    "RandomForest": "trees",
    "GradientBoosting": "trees",
    "MLP": "networks",
    "GNN": "networks",
    "Hybrid": "hybrid",
    "BondNetwork": "bond_network",
    "PaiNNRegressor": "networks",
    "Auto": "auto",
    "MKL": "multiple_kernels",
    "Linear": "stacking",
    "Stack": "stacking",
    "Delta": "delta",
    "Median": "wrappers",
    "Search": "wrappers",
    "Conformal": "conformal",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
