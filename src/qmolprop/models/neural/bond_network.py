"""The network behind `qmolprop bde`, as a regressor that anyone can train."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression, RidgeCV

from qmolprop.errors import InputError
from qmolprop.models.base import Grid
from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.models.settings import (
    Count,
    DropoutRate,
    Positive,
    Seed,
)
from qmolprop.nn.batches import Inputs
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.network import Network
from qmolprop.nn.training import Schedule, encoder_schedule, predict
from qmolprop.pretrained.encoder import shipped_encoder

_MIN_ROWS_FOR_RIDGE = 10


@dataclass(eq=False, repr=False, kw_only=True)
class BondNetwork(NeuralRegressor):
    """Gated message passing that gives all of a molecule's bonds in one pass, by absolute error.

    `batch_size` counts molecules. Several targets must share a unit, and may have gaps (NaN).
    The rate falls to zero, so the last epoch is kept and no rows are set aside. The `finetune`
    strategy starts from the shipped model, at a tenth of the rate.
    """

    _reads_graphs = True
    stops_early = False

    search_grid: ClassVar[Grid] = {"n_layers": [3, 4, 6], "learning_rate": [1e-3, 3e-3]}

    strategy: Literal["scratch", "finetune"] = "scratch"
    width: Count = 128
    n_layers: Count = 6
    dropout: DropoutRate = 0.0
    epochs: Count = 40
    batch_size: Count = 128
    learning_rate: Positive = 4e-3
    device: str = "cpu"
    random_state: Seed = 0

    def build(self) -> Network:
        if not self.bond_task_:
            raise InputError("bondnet predicts bonds: the table needs a bond_index column.")
        encoder = BondEncoder(self.width, self.n_layers, self.dropout, self.n_features_in_)
        return Network(encoder, OffsetHead(encoder.width, self.n_outputs_))

    @property
    def starts_from_encoder(self) -> bool:
        return self.strategy == "finetune"

    def schedule(self) -> Schedule:
        rate = self.learning_rate / (10 if self.strategy == "finetune" else 1)
        return encoder_schedule(self.epochs, self.batch_size, rate)

    def _warm_start(self, network: Network, X: Inputs, y: NDArray, extras: dict) -> None:
        if self.strategy == "scratch":
            return
        shipped = shipped_encoder()
        if (self.width, self.n_layers, self.n_features_in_) != (shipped.width, shipped.n_layers, 0):
            raise InputError(
                "Fine-tuning keeps the shipped width and n_layers, and takes no descriptors."
            )
        network.encoder.load_state_dict(shipped.member(0).state_dict())
        vectors = predict(network.encoder, X).astype(np.float64)
        bde_weights = shipped.network_.heads[0].weight[0].detach().numpy()
        lines = [
            _first_guess(vectors[known], bde_weights, target[known])
            for target in self._scale_targets(y).T
            for known in [~np.isnan(target)]
        ]
        weights, biases = (torch.tensor(np.array(part)) for part in zip(*lines, strict=True))
        assert isinstance(network.head, OffsetHead)
        network.head.set_outputs(weights, biases)

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        """Use the first target's scale for all, and each one's usual gap from it as its offset."""
        gaps = np.ma.masked_invalid(y - y[:, :1]).mean(axis=0).filled(0)
        return np.nanmean(y[:, 0]) + gaps, np.full(y.shape[1], np.nanstd(y[:, 0]))


def _first_guess(vectors: NDArray, bde_weights: NDArray, y: NDArray) -> tuple[NDArray, float]:
    """Return the weights and bias of a linear head: a line through the shipped BDE, plus a ridge.

    The user's values may have another unit or level of theory, or be mere residuals. The slow
    steps of fine-tuning could not carry the shipped head that far.
    """
    bde = vectors @ bde_weights[:, None]
    line = LinearRegression().fit(bde, y)
    weights, bias = line.coef_.item() * bde_weights, line.intercept_
    if len(y) < _MIN_ROWS_FOR_RIDGE:
        return weights, bias
    ridge = RidgeCV(np.logspace(1, 6, 11)).fit(vectors, y - line.predict(bde))
    return weights + ridge.coef_, bias + ridge.intercept_
