"""PaiNN, as a regressor."""

from typing import ClassVar

from qmolprop.models.base import Grid
from qmolprop.models.neural.classical import ClassicalNetwork
from qmolprop.models.settings import Count, NonNegative, Origin, Positive, Seed
from qmolprop.nn.encoders.graph_networks import GraphEncoder
from qmolprop.nn.encoders.painn import PaiNN
from qmolprop.nn.network import Encoder, MLPEncoder


class PaiNNRegressor(ClassicalNetwork):
    """An equivariant network on a conformer. Training shakes its atoms by `jitter` angstrom."""

    _reads_graphs = reads_positions = True
    recipe: Origin = "default"

    search_grid: ClassVar[Grid] = {"n_layers": [2, 3, 4], "learning_rate": [1e-3, 3e-3]}

    def __init__(
        self,
        *,
        width: Count = 64,
        n_layers: Count = 3,
        jitter: NonNegative = 0.02,
        epochs: Count = 60,
        batch_size: Count = 16,
        learning_rate: Positive = 2e-3,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> None:
        self.width = width
        self.n_layers = n_layers
        self.jitter = jitter
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def encoder(self, n_inputs: int, bond_task: bool) -> Encoder:
        return GraphEncoder(
            "painn",
            width=self.width,
            n_layers=self.n_layers,
            n_heads=1,
            dropout=0.0,
            descriptor_layers=MLPEncoder(n_inputs, (), 0.0),
            bond_task=bond_task,
            paper=False,
            messages=PaiNN(self.width, self.n_layers, self.jitter),
        )
