"""What the networks that a hybrid can stand on have in common."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from torch import nn

from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.models.settings import Origin
from qmolprop.nn.network import Encoder, Network
from qmolprop.nn.training import Schedule


class ClassicalNetwork(NeuralRegressor):
    """An encoder under a linear head, trained by Adam.

    The `default` recipe minimises the absolute error at a falling rate. The `paper` recipe
    minimises the squared error at a constant one.
    """

    recipe: Origin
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
        usual = Schedule(self.epochs, batch_size=self.batch_size, learning_rate=self.learning_rate)
        if self.recipe == "paper":
            return replace(usual, decay=False)
        return replace(usual, loss="mae")


def min_max(y: NDArray) -> tuple[NDArray, NDArray]:
    """Return the offset and scale that map each target to 0 to 1."""
    return np.nanmin(y, axis=0), np.nanmax(y, axis=0) - np.nanmin(y, axis=0)
