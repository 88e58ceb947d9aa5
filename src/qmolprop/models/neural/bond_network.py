"""The network behind `qmolprop bde`, as a regressor that anyone can train."""

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression

from qmolprop.errors import InputError, check_choice
from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.nn.batches import Inputs
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.network import Network
from qmolprop.nn.training import Schedule, predict
from qmolprop.pretrained.bonds.predictor import shipped_bond_predictor


class BondNetwork(NeuralRegressor):
    """Gated message passing that gives all of a molecule's bonds in one pass, by absolute error.

    `batch_size` counts molecules. Several targets must share a unit, and may have gaps (NaN).
    The rate falls to zero, so the last epoch is kept and no rows are set aside. The `finetune`
    strategy starts from the shipped model, at a tenth of the rate.
    """

    reads_graphs = True
    stops_early = False

    def __init__(
        self,
        *,
        strategy: str = "scratch",
        width: int = 128,
        n_layers: int = 6,
        dropout: float = 0.0,
        epochs: int = 40,
        batch_size: int = 128,
        learning_rate: float = 4e-3,
        device: str = "cpu",
        random_state: int | None = 0,
    ) -> None:
        self.strategy = strategy
        self.width = width
        self.n_layers = n_layers
        self.dropout = dropout
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def build(self) -> Network:
        if not self.bond_task_:
            raise InputError("bondnet predicts bonds: the table needs a bond_index column.")
        encoder = BondEncoder(self.width, self.n_layers, self.dropout, self.n_features_in_)
        return Network(encoder, OffsetHead(encoder.width, self.n_outputs_))

    def schedule(self) -> Schedule:
        rate = self.learning_rate / (10 if self.strategy == "finetune" else 1)
        return Schedule(self.epochs, self.batch_size, rate, 0.1, "muon", "mae")

    def _warm_start(self, network: Network, X: Inputs, y: NDArray, extras: dict) -> None:
        check_choice("strategy", self.strategy, ("scratch", "finetune"))
        if self.strategy == "scratch":
            return
        shipped = shipped_bond_predictor()
        if (self.width, self.n_layers, self.n_features_in_) != (shipped.width, shipped.n_layers, 0):
            raise InputError(
                "Fine-tuning keeps the shipped width and n_layers, and takes no descriptors."
            )
        network.encoder.load_state_dict(shipped.network_.encoders[0].state_dict())
        head = {name: torch.zeros_like(value) for name, value in network.head.state_dict().items()}
        for name, value in shipped.network_.heads[0].state_dict().items():
            head[name][0] = value[0]
        network.head.load_state_dict(head)
        # The user's values may have another unit or level of theory: start from the best line.
        outputs = predict(network, X)[:, 0]
        for number, target in enumerate(y.reshape(len(y), -1).T):
            known = ~np.isnan(target)
            line = LinearRegression().fit(outputs[known, None], target[known])
            self.target_offset_[number] = line.intercept_
            self.target_scale_[number] = line.coef_[0] or self.target_scale_[number]

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        """Use the first target's scale for all, and each one's usual gap from it as its offset."""
        gaps = np.ma.masked_invalid(y - y[:, :1]).mean(axis=0).filled(0)
        return np.nanmean(y[:, 0]) + gaps, np.full(y.shape[1], np.nanstd(y[:, 0]))
