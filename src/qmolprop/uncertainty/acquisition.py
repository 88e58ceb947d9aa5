"""Choosing the rows that are most worth labelling."""

import numpy as np
from numpy.typing import NDArray

from qmolprop.errors import check_choice

STRATEGIES = ("both", "uncertainty", "diversity")
_ROWS_PER_PASS = 1024


def choose(
    points: NDArray, uncertainties: NDArray, count: int, strategy: str, known: NDArray | None = None
) -> NDArray[np.int64]:
    """Return up to `count` rows of the embedding `points`, the most useful first.

    `uncertainty` takes the largest `uncertainties`. `diversity` is farthest-point sampling: each
    time, the row farthest from all that are `known` or chosen. `both` multiplies the two.
    """
    check_choice("strategy", strategy, STRATEGIES)
    if strategy == "uncertainty":
        return np.argsort(-uncertainties, kind="stable")[:count]
    weights, lengths = uncertainties**2 if strategy == "both" else 1, np.square(points).sum(axis=1)

    def squared_distance(others: NDArray) -> NDArray:
        return lengths + (np.square(others).sum(axis=1)[:, None] - 2 * others @ points.T).min(
            axis=0
        )

    start = points.mean(axis=0, keepdims=True) if known is None or not len(known) else known
    blocks = np.split(start, range(_ROWS_PER_PASS, len(start), _ROWS_PER_PASS))
    gaps, chosen = np.min([squared_distance(block) for block in blocks], axis=0).clip(min=0), []
    for _ in range(min(count, len(points))):
        chosen.append(best := int(np.argmax(gaps * weights)))
        gaps = np.minimum(gaps, squared_distance(points[[best]]).clip(min=0))
        gaps[best] = -1
    return np.array(chosen, dtype=np.int64)
