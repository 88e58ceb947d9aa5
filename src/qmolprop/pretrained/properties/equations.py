"""The model's curves as the equations that process simulators take, in SI units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qmolprop.pretrained.heads import Head
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding
from qmolprop.pretrained.properties.predictor import PropertyPredictor, Queries
from qmolprop.pretrained.properties.table import BOILING_POINT, LIQUID_PRESSURE, VISCOSITY
from qmolprop.units import CELSIUS_ZERO_K, MMHG_PA

# Through these three points of a range, the largest error over it is nearly the least.
_NODES = 0.5 + np.array([-1, 0, 1]) * np.sqrt(3) / 4
_ANTOINE_SHARE_OF_BOILING = 0.55, 1.1
_VISCOSITY_RANGE_K = CELSIUS_ZERO_K, CELSIUS_ZERO_K + 150


class Equation(NamedTuple):
    """Each molecule's three constants, and the range in which they follow the model."""

    A: NDArray
    B: NDArray
    C: NDArray
    Tmin_K: NDArray
    Tmax_K: NDArray


def antoine(model: PropertyPredictor, embedding: MoleculeEmbedding, head: Head) -> Equation:
    """log10 (P / Pa) = A - B / (T / K + C), of the liquid."""
    molecules = np.arange(len(embedding.molecules))
    anywhere = Queries(embedding, molecules, np.full(len(molecules), CELSIUS_ZERO_K))
    boiling_K = model.values(anywhere, head)[BOILING_POINT] + CELSIUS_ZERO_K
    lowest, highest = (np.round(share * boiling_K) for share in _ANTOINE_SHARE_OF_BOILING)
    kelvin, log_mmHg = _at_nodes(model, embedding, head, LIQUID_PRESSURE, lowest, highest)
    y = log_mmHg + np.log10(MMHG_PA)
    # Multiplied out, the equation is linear: y T = A T + (A C - B) - C y.
    A, mixed, C = _solve([kelvin, np.ones_like(y), -y], y * kelvin)
    return Equation(A, A * C - mixed, C, lowest, highest)


def andrade(model: PropertyPredictor, embedding: MoleculeEmbedding, head: Head) -> Equation:
    """ln (viscosity / Pa s) = A + B / (T / K) + C ln (T / K), which is DIPPR's equation 101."""
    lowest, highest = (np.full(len(embedding.molecules), end) for end in _VISCOSITY_RANGE_K)
    kelvin, log_cP = _at_nodes(model, embedding, head, VISCOSITY, lowest, highest)
    A, B, C = _solve([np.ones_like(kelvin), 1 / kelvin, np.log(kelvin)], np.log(10) * (log_cP - 3))
    return Equation(A, B, C, lowest, highest)


def _at_nodes(
    model: PropertyPredictor,
    embedding: MoleculeEmbedding,
    head: Head,
    name: str,
    lowest_K: NDArray,
    highest_K: NDArray,
) -> tuple[NDArray, NDArray]:
    """Return `(molecules, 3)` temperatures, spaced in 1 / T, and the property's values there."""
    kelvin = 1 / (np.outer(1 / lowest_K, 1 - _NODES) + np.outer(1 / highest_K, _NODES))
    queries = Queries(embedding, np.arange(len(kelvin)).repeat(len(_NODES)), kelvin.ravel())
    return kelvin, model.values(queries, head)[name].reshape(kelvin.shape)


def _solve(terms: list[NDArray], totals: NDArray) -> NDArray:
    """Return the `(terms, molecules)` factors with which the terms add up to the totals."""
    return np.linalg.solve(np.stack(terms, axis=-1), totals[..., None])[..., 0].T
