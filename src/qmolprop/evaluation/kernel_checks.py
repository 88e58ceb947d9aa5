"""Whether a quantum kernel is usable, and whether it differs from a classical one."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, cross_val_score

from qmolprop.models.quantum.qsvr import QSVR
from qmolprop.models.scaling import distinct_rows
from qmolprop.parallel import one_blas_thread, run_short_jobs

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
    data = X[rows], y[rows], groups[rows]
    jobs = [partial(_try, clone(model).set_params(bandwidth=b), *data) for b in BANDWIDTHS]
    with one_blas_thread():
        errors, points, kernels = zip(*run_short_jobs(jobs), strict=True)
        differences = [
            geometric_difference(rbf_kernel(points[0], gamma=gamma), np.stack(kernels))
            for gamma in np.geomspace(0.03, 100, 8)
        ]
    return pd.DataFrame({
        "bandwidth": BANDWIDTHS,
        "inner_mae": errors,
        "off_diagonal_variance": [each[np.triu_indices(len(each), 1)].var() for each in kernels],
        "geometric_difference": np.min(differences, axis=0),
    })  # fmt: skip


def _try(model: QSVR, X: NDArray, y: NDArray, groups: NDArray) -> tuple[float, NDArray, NDArray]:
    """Return the MAE on inner folds, some scaled rows, and their kernel."""
    inner = GroupKFold(min(3, len(np.unique(groups))))
    scores = cross_val_score(
        model, X, y, groups=groups, cv=inner, scoring="neg_mean_absolute_error"
    )
    distinct = distinct_rows(X)[0][:_MAX_MATRIX_ROWS].astype(np.float64)
    points = model.fit(X, y).scaler_.transform(distinct)
    return -scores.mean(), points, model.kernel_matrix(points)


def geometric_difference(
    classical: NDArray, quantum: NDArray, regularisation: float = _REGULARISATION
) -> NDArray:
    """g = sqrt(|| sqrt(Kq) sqrt(Kc) (Kc + r)^-2 sqrt(Kc) sqrt(Kq) ||), for kernels of trace N.

    `quantum` may be a stack of kernels.
    """
    values, vectors = np.linalg.eigh(classical)
    values = values.clip(min=0)
    half = vectors * np.sqrt(values) / (values + regularisation)
    return np.sqrt(np.linalg.eigvalsh(half.T @ quantum @ half)[..., -1])
