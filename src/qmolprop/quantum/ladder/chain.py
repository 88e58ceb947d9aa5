"""A product of small matrices that depend on angles, and its gradient.

The matrices are so small that the cost of calling an operation outweighs its arithmetic. So on a
processor the product runs in NumPy, whose calls are cheaper, with the gradient written out. Other
devices, and second derivatives, run the same product under torch's autograd.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

Array = Any  # of NumPy or of torch


class Links(NamedTuple):
    """Step k maps the state v to sum_{j, f} wave_j(weights) wave_f(arctan x) tables[k, j, :, f] v.

    A wave is cos(angles @ frequencies + phases). The state starts as (0, 1, 0, ...), and the
    result is its first number.
    """

    tables: Array  # (steps, weight waves, size * 3 * size)
    weight_index: Array  # (steps, weights in a step)
    frequencies: Array
    phases: Array
    feature_index: Array  # (steps,)
    feature_frequencies: Array  # (3, 1)
    feature_phases: Array


class Chain:
    """`(rows, features)` inputs and weights to `(rows,)` values."""

    def __init__(self, links: Links) -> None:
        self.links = links
        in_numpy = links.tables.is_cpu and links.tables.dtype in (torch.float32, torch.float64)
        self.arrays = Links(*(part.numpy() for part in links)) if in_numpy else None
        # A feature's later steps only pad, and do not depend on it.
        self.first_steps = np.unique(links.feature_index.tolist(), return_index=True)[1]

    def __call__(self, x: Tensor, weights: Tensor) -> Tensor:
        if self.arrays is None:
            return _product(torch, self.links, x, weights)[0]
        return _InNumPy.apply(x, weights, self)


def _product(xp: Any, links: Links, x: Array, weights: Array) -> tuple[Array, tuple]:
    """Return the values, and what the gradient needs. Rows come last, to lie in one run."""
    weight_phase = weights.reshape(-1)[links.weight_index] @ links.frequencies + links.phases
    size = math.isqrt(links.tables.shape[-1] // 3)
    matrices = (xp.cos(weight_phase)[:, None] @ links.tables).reshape(-1, size, 3 * size)
    feature_phase = (
        xp.arctan(x).T[links.feature_index, None] * links.feature_frequencies + links.feature_phases
    )
    waves = xp.cos(feature_phase)
    state, inputs = matrices[0, :, 1::size] @ waves[0], []
    for matrix, wave in zip(matrices[1:], waves[1:, :, None], strict=True):
        inputs.append((wave * state).reshape(3 * size, len(x)))
        state = matrix @ inputs[-1]
    return state[0], (weight_phase, matrices, feature_phase, waves, inputs)


def _gradients(links: Links, saved: tuple, gradient: Array) -> tuple[Array, Array]:
    """Return the gradients of each step's angle, `(steps, rows)`, and of each step's weights."""
    weight_phase, matrices, feature_phase, waves, inputs = saved
    size, rows = matrices.shape[1], len(gradient)
    of_matrices, of_waves = np.zeros_like(matrices), np.empty_like(waves)
    of_state = np.zeros((size, rows), matrices.dtype)
    of_state[0] = gradient
    for step in range(len(inputs), 0, -1):
        np.matmul(of_state, inputs[step - 1].T, out=of_matrices[step])
        of_input = (matrices[step].T @ of_state).reshape(3, size, rows)
        # The first wave is 1, so the input starts with the state itself.
        np.einsum("fsr,sr->fr", of_input, inputs[step - 1][:size], out=of_waves[step])
        of_state = np.einsum("fsr,fr->sr", of_input, waves[step])
    of_matrices[0, :, 1::size] = of_state @ waves[0].T
    of_waves[0] = matrices[0, :, 1::size].T @ of_state
    of_weight_waves = (links.tables @ of_matrices.reshape(len(matrices), -1, 1))[..., 0]
    return (
        -links.feature_frequencies[:, 0] @ (of_waves * np.sin(feature_phase)),
        (of_weight_waves * np.sin(weight_phase)) @ -links.frequencies.T,
    )


class _InNumPy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, chain: Chain) -> Tensor:
        assert chain.arrays is not None
        values, ctx.saved = _product(np, chain.arrays, x.numpy(), weights.numpy())
        ctx.chain = chain
        ctx.save_for_backward(x, weights)
        return torch.from_numpy(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple:
        chain, (x, weights) = ctx.chain, ctx.saved_tensors
        if torch.is_grad_enabled():
            inputs = [t if t.requires_grad else t.detach().requires_grad_() for t in (x, weights)]
            values = _product(torch, chain.links, *inputs)[0]
            return *torch.autograd.grad(values, inputs, gradient, create_graph=True), None
        of_angles, of_steps = _gradients(chain.arrays, ctx.saved, gradient.numpy())
        of_weights = np.bincount(chain.arrays.weight_index.ravel(), of_steps.ravel())
        of_weights = of_weights.astype(of_steps.dtype).reshape(weights.shape)
        of_x = of_angles[chain.first_steps].T / (1 + x.numpy() ** 2)
        return torch.from_numpy(of_x), torch.from_numpy(of_weights), None
