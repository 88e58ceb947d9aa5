"""The bond model's encoder, fine-tuned on properties of whole molecules."""

from dataclasses import dataclass

import torch
from numpy.typing import NDArray
from torch import nn

from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.models.settings import Count, CountOrZero, Positive, Seed
from qmolprop.nn.batches import Inputs
from qmolprop.nn.encoders.molecule import MoleculeEncoder
from qmolprop.nn.network import Network
from qmolprop.nn.training import Schedule, encoder_schedule
from qmolprop.pretrained.encoder import shipped_encoder


@dataclass(eq=False, repr=False, kw_only=True)
class MoleculeNetwork(NeuralRegressor):
    """Reads each target from the whole molecule and from its strongest site, by absolute error.

    Targets may have gaps (NaN). `trunk` picks the shipped encoder's member to start from, and
    `batch_size` counts molecules.
    """

    _reads_graphs = batches_molecules = True
    stops_early = False

    trunk: CountOrZero = 0
    width: Count = 128
    n_layers: Count = 6
    epochs: Count = 25
    batch_size: Count = 64
    learning_rate: Positive = 2.5e-3
    device: str = "cpu"
    random_state: Seed = 0

    def build(self) -> Network:
        count = self.n_outputs_
        encoder = MoleculeEncoder(self.width, self.n_layers, 0.0, self.n_features_in_, count)
        head = nn.Linear(encoder.width, count)
        with torch.no_grad():
            head.weight[:] = torch.cat([torch.zeros(count, self.width), torch.eye(count) / 2], 1)
        return Network(encoder, head)

    def schedule(self) -> Schedule:
        return encoder_schedule(self.epochs, self.batch_size, self.learning_rate)

    def _warm_start(self, network: Network, X: Inputs, y: NDArray, extras: dict) -> None:
        assert isinstance(network.encoder, MoleculeEncoder)
        pretrained = shipped_encoder().member(self.trunk).messages
        network.encoder.atoms.messages.load_state_dict(pretrained.state_dict())
