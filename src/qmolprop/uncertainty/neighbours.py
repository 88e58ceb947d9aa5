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


def nearest(
    points: NDArray, known: NDArray, count: int = 1
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the `(points, count)` places of the nearest `known` ones in order, and how far."""
    queries, others = torch.tensor(points).float(), torch.tensor(known).float()
    squares = others.square().sum(dim=1)

    def lowest(block: torch.Tensor) -> NDArray:
        scores = torch.addmm(squares, block, others.T, alpha=-2)
        if count == 1:  # NumPy is several times quicker at this
            return scores.numpy().argmin(axis=1, keepdims=True)
        return scores.topk(count, largest=False).indices.numpy()

    # The matrix product finds the neighbours, but is too coarse to give a small distance.
    places = np.concatenate([lowest(block) for block in queries.split(_ROWS_PER_PASS)])
    return places, (queries[:, None] - others[places]).norm(dim=2).double().numpy()


def nearest_distances(points: NDArray, known: NDArray) -> NDArray[np.float64]:
    """Return each point's distance from the nearest `known` one."""
    return nearest(points, known)[1][:, 0]
