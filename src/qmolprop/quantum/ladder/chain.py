"""A product of small matrices that depend on angles.

The matrices are so small that the cost of calling an operation outweighs its arithmetic. So on a
processor, training runs compiled loops. Predictions, which need not wait for a compiler, other
devices and second derivatives run the same product in torch.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from qmolprop.quantum.operators import needs_gradient


class Links(NamedTuple):
    """Step k maps the state v to sum_{j, f} weight_wave_j feature_wave_f tables[k, j, :, f] v.

    The weight waves are cos(weights @ frequencies + phases), and the feature waves are 1, cos and
    sin of arctan x. The state starts as (0, 1, 0, ...), and the result is its first number.
    """

    tables: Any  # (steps, weight waves, size * 3 * size)
    weight_index: Any  # (steps, weights in a step)
    frequencies: Any
    phases: Any
    feature_index: Any  # (steps,)


class Chain:
    """`(rows, features)` inputs and weights to `(rows,)` values."""

    def __init__(self, links: Links) -> None:
        self.links = links
        can_compile = links.tables.is_cpu and links.tables.dtype in (torch.float32, torch.float64)
        self.arrays = Links(*(part.numpy() for part in links)) if can_compile else None

    def __call__(self, x: Tensor, weights: Tensor) -> Tensor:
        if self.arrays and needs_gradient(x, weights) and len(x):
            return _Compiled.apply(x, weights, self)
        return _product(self.links, x, weights)


def _product(links: Links, x: Tensor, weights: Tensor) -> Tensor:
    size = math.isqrt(links.tables.shape[-1] // 3)
    turns = weights.reshape(-1)[links.weight_index] @ links.frequencies + links.phases
    matrices = (turns.cos()[:, None] @ links.tables).view(-1, size, 3 * size)
    angles = x.atan().T[links.feature_index]
    waves = torch.stack([torch.ones_like(angles), angles.cos(), angles.sin()], dim=1)
    state = matrices[0, :, 1::size] @ waves[0]
    for matrix, wave in zip(matrices[1:], waves[1:, :, None], strict=True):
        state = matrix @ (wave * state).flatten(0, 1)
    return state[0]


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, chain: Chain) -> Tensor:
        from qmolprop.quantum.ladder.compiled import product

        assert chain.arrays is not None
        arrays = np.ascontiguousarray(x.numpy()), np.ascontiguousarray(weights.numpy())
        ctx.chain, (values, *ctx.saved) = chain, product(*chain.arrays, *arrays)
        ctx.save_for_backward(x, weights)
        return torch.from_numpy(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple:
        from qmolprop.quantum.ladder.compiled import gradients

        links, (x, weights) = ctx.chain.arrays, ctx.saved_tensors
        if torch.is_grad_enabled():
            inputs = [t if t.requires_grad else t.detach().requires_grad_() for t in (x, weights)]
            values = _product(ctx.chain.links, *inputs)
            return *torch.autograd.grad(values, inputs, gradient, create_graph=True), None
        of_x, of_weights = (
            np.zeros(x.shape, links.tables.dtype),
            np.zeros(weights.shape, links.tables.dtype),
        )
        gradients(*links, *ctx.saved, gradient.numpy().copy(), of_x, of_weights)
        return torch.from_numpy(of_x), torch.from_numpy(of_weights), None
