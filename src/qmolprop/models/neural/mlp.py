"""The multi-layer perceptron of both papers."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal

from numpy.typing import NDArray

from qmolprop.models.base import Grid
from qmolprop.models.neural.classical import ClassicalNetwork, min_max
from qmolprop.models.settings import (
    Count,
    DropoutRate,
    NonNegative,
    Origin,
    Positive,
    Seed,
    Widths,
)
from qmolprop.nn.network import Encoder, MLPEncoder
from qmolprop.nn.training import Schedule


@dataclass(eq=False, repr=False)
class MLP(ClassicalNetwork):
    """Multi-layer perceptron with `hidden` widths. The `paper` recipe maps targets to 0 to 1."""

    search_grid: ClassVar[Grid] = {
        "hidden": [(64,), (256, 128), (512, 256, 128)],
        "learning_rate": [1e-3, 3e-3],
    }

    hidden: Widths = (256, 128)
    _: KW_ONLY
    activation: Literal["relu", "tanh"] = "relu"
    dropout: DropoutRate = 0.05
    weight_decay: NonNegative = 0.0
    epochs: Count = 60
    batch_size: Count = 64
    learning_rate: Positive = 3e-3
    recipe: Origin = "default"
    device: str = "cpu"
    random_state: Seed = 0

    def encoder(self, n_inputs: int, bond_task: bool) -> Encoder:
        return MLPEncoder(n_inputs, self.hidden, self.dropout, self.activation)

    def schedule(self) -> Schedule:
        return replace(super().schedule(), weight_decay=self.weight_decay)

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        return min_max(y) if self.recipe == "paper" else super()._target_scaling(y)
