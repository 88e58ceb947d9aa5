"""A network is an encoder, which gives each row a vector, and a head, which reads it."""

import torch
from torch import Tensor, nn

from qmolprop.errors import check_choice
from qmolprop.nn.batches import Batch
from qmolprop.nn.linear import InputLinear, Linear

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class Encoder(nn.Module):
    """A module from a batch to `(rows, width)`."""

    width: int


class Network(nn.Module):
    """`(rows, outputs)` from a batch."""

    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.encoder(batch))


class MLPEncoder(Encoder):
    """Linear, activation and dropout layers over `(rows, n_inputs)`."""

    def __init__(
        self, n_inputs: int, hidden: tuple[int, ...], dropout: float, activation: str = "relu"
    ) -> None:
        super().__init__()
        check_choice("activation", activation, _ACTIVATIONS)
        self.layers = nn.Sequential()
        self.width = n_inputs
        for width in hidden:
            layer = (Linear if self.layers else InputLinear)(self.width, width)
            self.layers.extend([layer, _ACTIVATIONS[activation](), Dropout(dropout)])
            self.width = width

    def forward(self, rows: Tensor) -> Tensor:
        return self.layers(rows)


class Dropout(nn.Dropout):
    """Dropout whose mask comes from uniform numbers, a few times cheaper on a processor."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        if input.dtype == torch.bfloat16:  # a byte is as fine as its numbers, and a draw has eight
            draws = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
            kept = draws.view(torch.uint8)[: input.numel()] >= (dropped := round(256 * self.p))
            return input * kept.view_as(input).to(input.dtype).div_(1 - dropped / 256)
        return input * torch.rand_like(input).ge_(self.p).div_(1 - self.p)
