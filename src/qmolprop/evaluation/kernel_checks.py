"""Whether a quantum kernel is usable, and whether it differs from a classical one."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, cross_val_score

from qmolprop.models.quantum.qsvr import QSVR
from qmolprop.models.scaling import distinct_rows

BANDWIDTHS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
_MAX_ROWS, _MAX_MATRIX_ROWS = 600, 200
_REGULARISATION = 1e-3
METHOD = (
    "On up to 600 training rows of the first fold; nothing here chose a setting. The MAE is from "
    "three inner folds (arXiv:2111.05451). An off-diagonal variance near zero means that it "
    "cannot tell rows apart (arXiv:2208.11060). The geometric difference is to the closest of "
    "several RBF kernels, on up to 200 rows; an advantage needs it to approach the square root of "
    "their number (arXiv:2011.01938)."
)


def bandwidth_sweep(model: QSVR, X: NDArray, y: NDArray, groups: NDArray) -> pd.DataFrame:
    """Return the error, off-diagonal variance and geometric difference at each bandwidth."""
    rows = np.random.default_rng(0).permutation(len(y))[:_MAX_ROWS]
    X, y, groups = X[rows], y[rows], groups[rows]
    points = (
        clone(model)
        .fit(X, y)
        .scaler_.transform(distinct_rows(X)[0][:_MAX_MATRIX_ROWS].astype(np.float64))
    )
    classical = [rbf_kernel(points, gamma=gamma) for gamma in np.geomspace(0.03, 100, 8)]
    inner = GroupKFold(min(3, len(np.unique(groups))))
    results = []
    for bandwidth in BANDWIDTHS:
        fitted = clone(model).set_params(bandwidth=bandwidth).fit(X, y)
        kernel = fitted.kernel_matrix(points)
        scores = cross_val_score(
            fitted, X, y, groups=groups, cv=inner, scoring="neg_mean_absolute_error", n_jobs=1
        )
        results.append({
            "bandwidth": bandwidth,
            "inner_mae": -scores.mean(),
            "off_diagonal_variance": kernel[np.triu_indices(len(kernel), 1)].var(),
            "geometric_difference": min(geometric_difference(c, kernel) for c in classical),
        })  # fmt: skip
    return pd.DataFrame(results)


def geometric_difference(
    classical: NDArray, quantum: NDArray, regularisation: float = _REGULARISATION
) -> float:
    """g = sqrt(|| sqrt(Kq) sqrt(Kc) (Kc + r)^-2 sqrt(Kc) sqrt(Kq) ||), for kernels of trace N."""
    values, vectors = np.linalg.eigh(classical)
    values = values.clip(min=0)
    half = vectors * np.sqrt(values) / (values + regularisation)
    return float(np.sqrt(np.linalg.eigvalsh(half.T @ quantum @ half)[-1]))
