"""scikit-learn regressors and wrappers, and the model file format."""

from qmolprop.lazy import lazy_names

_MODULES = {
    "VQR": "quantum.variational",
    "QNN": "quantum.variational",
    "QCNN": "quantum.variational",
    "QRF": "quantum.variational",
    "QSVR": "classical.support_vector",
    "SVR": "classical.support_vector",
    "RandomForest": "classical.trees",
    "GradientBoosting": "classical.trees",
    "MLP": "neural.classical",
    "GNN": "neural.classical",
    "Hybrid": "neural.hybrid",
    "BondNetwork": "neural.bond_network",
    "PaiNNRegressor": "neural.classical",
    "Auto": "meta.auto",
    "MKL": "quantum.multiple_kernels",
    "Linear": "meta.stacking",
    "Stack": "meta.stacking",
    "Delta": "meta.delta",
    "Median": "meta.wrappers",
    "Search": "meta.wrappers",
    "Conformal": "meta.conformal",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
