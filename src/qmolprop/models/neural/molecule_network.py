"""The bond model's encoder, fine-tuned on properties of whole molecules."""

import torch
from numpy.typing import NDArray
from torch import nn

from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.nn.batches import Inputs
from qmolprop.nn.encoders.molecule import MoleculeEncoder
from qmolprop.nn.network import Network
from qmolprop.nn.training import Schedule
from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor


class MoleculeNetwork(NeuralRegressor):
    """Reads each target from the whole molecule and from its strongest site, by absolute error.

    Targets may have gaps (NaN). `trunk` picks the shipped bond network to start from, and
    `batch_size` counts molecules.
    """

    reads_graphs = batches_molecules = True
    stops_early = False

    def __init__(
        self,
        *,
        trunk: int = 0,
        width: int = 128,
        n_layers: int = 6,
        epochs: int = 25,
        batch_size: int = 64,
        learning_rate: float = 2.5e-3,
        device: str = "cpu",
        random_state: int | None = 0,
    ) -> None:
        self.trunk = trunk
        self.width = width
        self.n_layers = n_layers
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def build(self) -> Network:
        count = self.n_outputs_
        encoder = MoleculeEncoder(self.width, self.n_layers, 0.0, self.n_features_in_, count)
        head = nn.Linear(encoder.width, count)
        with torch.no_grad():
            head.weight[:] = torch.cat([torch.zeros(count, self.width), torch.eye(count) / 2], 1)
        return Network(encoder, head)

    def schedule(self) -> Schedule:
        return Schedule(self.epochs, self.batch_size, self.learning_rate, 0.1, "muon", "mae")

    def _warm_start(self, network: Network, X: Inputs, y: NDArray, extras: dict) -> None:
        network.encoder.atoms.messages.load_state_dict(shipped_bond_predictor().trunk(self.trunk))  # type: ignore[union-attr]
