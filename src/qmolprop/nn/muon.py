"""The Muon optimiser (Jordan et al., 2024) in single precision.

`torch.optim.Muon` orthogonalises in bfloat16, which processors without that instruction set
emulate at a small fraction of their speed.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose update is made orthogonal, then scaled to the size of Adam's."""

    def __init__(self, matrices: Iterable[Tensor], lr: float | Tensor, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
            for shape, matrices in by_shape.items():
                updates = _orthogonalise(torch.stack([self._look_ahead(m) for m in matrices]))
                updates *= 0.2 * group["lr"] * max(shape) ** 0.5
                kept = 1 - group["lr"] * group["weight_decay"]
                for matrix, update in zip(matrices, updates, strict=True):
                    matrix.mul_(kept).sub_(update)

    def _look_ahead(self, matrix: Tensor) -> Tensor:
        assert matrix.grad is not None
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonalise(x: Tensor) -> Tensor:
    """Push the singular values of each matrix towards 1 by quintic Newton-Schulz steps."""
    if x.shape[1] > x.shape[2]:
        return _orthogonalise(x.mT).mT
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x
