"""From values on atoms or edges to values on the groups that they belong to."""

from collections.abc import Callable

import torch
from torch import Tensor

from qmolprop.nn.batches import GraphBatch

# A pooling is the sum over a molecule's atoms, divided by a function of their number.
Divisor = Callable[[Tensor], Tensor | float]


def mean(sizes: Tensor) -> Tensor:
    """The divisor for properties that do not grow with size."""
    return sizes


def scaled_sum(usual_size: int) -> Divisor:
    """Return the divisor that brings the sum over a usual molecule to the size of its mean."""
    return lambda sizes: usual_size


def pool_atoms(atoms: Tensor, batch: GraphBatch, *divisors: Divisor) -> Tensor:
    """Return `(molecules, divisors * width)` from `(atoms, width)`: each pooling, side by side."""
    total = sum_by(atoms, batch.atom_graph, len(batch.sizes))
    return torch.cat([total / divisor(batch.sizes[:, None]) for divisor in divisors], dim=1)


def sum_by(values: Tensor, group: Tensor, size: int) -> Tensor:
    """Sum the rows of `values` that share a `group`, into `size` rows."""
    return values.new_zeros(size, values.shape[1]).index_add_(0, group, values)


def soft_maximum(values: Tensor, group: Tensor, size: int, sharpness: float) -> Tensor:
    """Return log(sum(exp(sharpness * values))) / sharpness over the rows of each `group`."""
    index = group[:, None].expand_as(values)
    top = values.new_zeros(size, values.shape[1]).scatter_reduce_(
        0, index, values.detach(), "amax", include_self=False
    )
    return top + sum_by((sharpness * (values - top[group])).exp(), group, size).log() / sharpness
