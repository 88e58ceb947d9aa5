"""The classical networks: the MLP of both papers, and the five graph networks."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from torch import nn

from qmolprop.errors import check_choice
from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.nn.encoders.graph_networks import GraphEncoder
from qmolprop.nn.encoders.painn import PaiNN
from qmolprop.nn.network import Encoder, MLPEncoder, Network
from qmolprop.nn.training import Schedule


class ClassicalNetwork(NeuralRegressor):
    """An encoder under a linear head, trained by Adam.

    The `default` recipe minimises the absolute error at a falling rate. The `paper` recipe
    minimises the squared error at a constant one.
    """

    recipe: str
    epochs: int
    batch_size: int
    learning_rate: float

    def encoder(self, n_inputs: int, bond_task: bool) -> Encoder:
        """Return an untrained encoder."""
        raise NotImplementedError

    def build(self) -> Network:
        encoder = self.encoder(self.n_features_in_, self.bond_task_)
        return Network(encoder, nn.Linear(encoder.width, self.n_outputs_))

    def schedule(self) -> Schedule:
        check_choice("recipe", self.recipe, ("default", "paper"))
        if self.recipe == "paper":
            return Schedule(self.epochs, self.batch_size, self.learning_rate, decay=False)
        return Schedule(self.epochs, self.batch_size, self.learning_rate, loss="mae")


class MLP(ClassicalNetwork):
    """Multi-layer perceptron with `hidden` widths. The `paper` recipe maps targets to 0 to 1."""

    def __init__(
        self,
        hidden: tuple[int, ...] = (256, 128),
        *,
        activation: str = "relu",
        dropout: float = 0.05,
        weight_decay: float = 0.0,
        epochs: int = 60,
        batch_size: int = 64,
        learning_rate: float = 3e-3,
        recipe: str = "default",
        device: str = "cpu",
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.dropout = dropout
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.recipe = recipe
        self.device = device
        self.random_state = random_state

    def encoder(self, n_inputs: int, bond_task: bool) -> Encoder:
        return MLPEncoder(n_inputs, self.hidden, self.dropout, self.activation)

    def schedule(self) -> Schedule:
        return replace(super().schedule(), weight_decay=self.weight_decay)

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        return min_max(y) if self.recipe == "paper" else super()._target_scaling(y)


class GNN(ClassicalNetwork):
    """A graph network of one `kind`: `dmpnn`, `egc`, `gat`, `gcn` or `tcn`.

    With `hidden` widths the rows' descriptors, such as a fingerprint, pass through an MLP beside
    the graph: the amine paper's MLP + GNN. That paper does not `scale_targets`.
    """

    reads_graphs = True

    def __init__(
        self,
        kind: str = "dmpnn",
        *,
        width: int = 300,
        n_layers: int = 3,
        n_heads: int = 4,
        hidden: tuple[int, ...] = (),
        dropout: float = 0.0,
        scale_targets: bool = True,
        epochs: int = 40,
        batch_size: int = 64,
        learning_rate: float = 2e-3,
        recipe: str = "default",
        device: str = "cpu",
        random_state: int | None = 0,
    ) -> None:
        self.kind = kind
        self.width = width
        self.n_layers = n_layers
        self.n_heads = n_heads
        self.hidden = hidden
        self.dropout = dropout
        self.scale_targets = scale_targets
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.recipe = recipe
        self.device = device
        self.random_state = random_state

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


class PaiNNRegressor(ClassicalNetwork):
    """An equivariant network on a conformer. Training shakes its atoms by `jitter` angstrom."""

    reads_graphs = reads_positions = True
    recipe = "default"

    def __init__(
        self,
        *,
        width: int = 64,
        n_layers: int = 3,
        jitter: float = 0.02,
        epochs: int = 60,
        batch_size: int = 16,
        learning_rate: float = 2e-3,
        device: str = "cpu",
        random_state: int | None = 0,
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


def min_max(y: NDArray) -> tuple[NDArray, NDArray]:
    """Return the offset and scale that map each target to 0 to 1."""
    return np.nanmin(y, axis=0), np.nanmax(y, axis=0) - np.nanmin(y, axis=0)
