"""The amine paper's five graph networks."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from qmolprop.models.base import Grid
from qmolprop.models.neural.classical import ClassicalNetwork
from qmolprop.models.settings import (
    Count,
    DropoutRate,
    Origin,
    Positive,
    Seed,
    Widths,
)
from qmolprop.nn.encoders.graph_networks import GraphEncoder
from qmolprop.nn.network import Encoder, MLPEncoder


@dataclass(eq=False, repr=False)
class GNN(ClassicalNetwork):
    """A graph network of one `kind`: `dmpnn`, `egc`, `gat`, `gcn` or `tcn`.

    With `hidden` widths the rows' descriptors, such as a fingerprint, pass through an MLP beside
    the graph: the amine paper's MLP + GNN. That paper does not `scale_targets`.
    """

    _reads_graphs = True

    search_grid: ClassVar[Grid] = {"n_layers": [2, 3, 4], "learning_rate": [1e-3, 3e-3]}

    kind: Literal["dmpnn", "egc", "gat", "gcn", "tcn"] = "dmpnn"
    _: KW_ONLY
    width: Count = 300
    n_layers: Count = 3
    n_heads: Count = 4
    hidden: Widths = ()
    dropout: DropoutRate = 0.0
    scale_targets: bool = True
    epochs: Count = 40
    batch_size: Count = 64
    learning_rate: Positive = 2e-3
    recipe: Origin = "default"
    device: str = "cpu"
    random_state: Seed = 0

    @property
    def needs_descriptors(self) -> bool:
        return bool(self.hidden)

    def encoder(self, n_inputs: int, bond_task: bool) -> Encoder:
        return GraphEncoder(
            self.kind,
            width=self.width,
            n_layers=self.n_layers,
            n_heads=self.n_heads,
            dropout=self.dropout,
            descriptor_layers=MLPEncoder(n_inputs, self.hidden, self.dropout),
            bond_task=bond_task,
            paper=self.recipe == "paper",
        )

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        if not self.scale_targets:
            return np.zeros(y.shape[1]), np.ones(y.shape[1])
        return super()._target_scaling(y)
