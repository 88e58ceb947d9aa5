"""Distances to the training data, in a few components of a network's embedding."""

import numpy as np
import torch
from numpy.typing import NDArray

_ROWS_PER_PASS = 64


def principal_projection(embedding: NDArray, n_components: int, whitening: float) -> NDArray:
    """Return the `(width, n_components)` matrix onto the leading components.

    `whitening` runs from 0 (their own scales) to 1 (equal ones). Rows then have a mean squared
    distance of 1 from their centre.
    """
    variances, vectors = np.linalg.eigh(np.cov(embedding.T))
    variances = variances[-n_components:].clip(min=1e-9 * variances[-1])
    weights = variances ** (-whitening / 2)
    weights /= np.sqrt(variances @ weights**2)
    return (vectors[:, -n_components:] * weights).astype(np.float32)


def nearest_distances(points: NDArray, known: NDArray) -> NDArray[np.float64]:
    """Return each point's distance from the nearest `known` one."""
    queries, others = torch.tensor(points).float(), torch.tensor(known).float()
    squares = others.square().sum(dim=1)
    # The matrix product finds the neighbour, but is too coarse to give a small distance.
    nearest = [
        torch.addmm(squares, block, others.T, alpha=-2).numpy().argmin(axis=1)
        for block in queries.split(_ROWS_PER_PASS)
    ]
    return (queries - others[np.concatenate(nearest)]).norm(dim=1).double().numpy()
