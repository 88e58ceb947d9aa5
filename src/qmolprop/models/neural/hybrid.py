"""A quantum head on a classical encoder, and the controls that say whether it helps."""

import copy
import math
from typing import Literal, Self

from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from qmolprop.errors import InputError
from qmolprop.models.neural.classical import ClassicalNetwork, min_max
from qmolprop.models.neural.mlp import MLP
from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.models.settings import (
    Count,
    Seed,
    check_settings,
)
from qmolprop.nn import training
from qmolprop.nn.batches import Inputs
from qmolprop.nn.heads import FourierHead, ProjectedHead, QuantumHead, set_noise
from qmolprop.nn.network import Network
from qmolprop.quantum.noise import Noise

HEADS = ("quantum", "unentangled", "classical")


class Hybrid(NeuralRegressor):
    """The encoder of `base` (an `MLP` by default, or a `GNN`) under a `QuantumHead`.

    Parameters
    ----------
    base : Gives the encoder and all training settings. Wrapped in scikit-learn's
        `FrozenEstimator`, a fitted one stands for the pretraining.
    strategy : `scratch` (HQSc) starts from random weights. `finetune` (HQFi) and `frozen` (HQFr)
        first fit `base` on the same rows, then train everything, or the projection and head alone.
    head : `quantum`; `unentangled`, the same without CNOTs; or `classical`, a `FourierHead`.
    noise : A device's name or a `NoiseModel`, on in training. See also `with_noise`.
    """

    def __init__(
        self,
        base: ClassicalNetwork | FrozenEstimator | None = None,
        *,
        n_qubits: Count = 4,
        depth: Count = 3,
        strategy: Literal["scratch", "finetune", "frozen"] = "finetune",
        head: Literal["quantum", "unentangled", "classical"] = "quantum",
        noise: Noise = None,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> None:
        self.base = base
        self.n_qubits = n_qubits
        self.depth = depth
        self.strategy = strategy
        self.head = head
        self.noise = noise
        self.device = device
        self.random_state = random_state

    @property
    def reads_graphs(self) -> bool:
        return self._base.reads_graphs

    @property
    def needs_descriptors(self) -> bool:
        return self._base.needs_descriptors

    @property
    def _base(self) -> ClassicalNetwork:
        return self.base.estimator if isinstance(self.base, FrozenEstimator) else self.base or MLP()

    def with_noise(self, noise: Noise) -> Self:
        """Return this fitted model, with its weights unchanged, on a device with that noise."""
        other = copy.deepcopy(self)
        other.noise = noise
        set_noise(other.network_, noise)
        return other

    def build(self) -> Network:
        check_settings(self._base)
        if self.n_outputs_ > 1:
            raise InputError("A hybrid predicts one target.")
        encoder = self._base.encoder(self.n_features_in_, self.bond_task_)
        head = (
            FourierHead(self.n_qubits, self.depth)
            if self.head == "classical"
            else QuantumHead(
                self.n_qubits, self.depth, self.noise, entangled=self.head == "quantum"
            )
        )
        return Network(encoder, ProjectedHead(encoder.width, head))

    def schedule(self) -> training.Schedule:
        return self._base.schedule()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        if self._base.recipe == "paper":
            return min_max(y)
        # A sum over n qubits spreads as sqrt(n); a quarter of that leaves room for the tails.
        mean, spread = super()._target_scaling(y)
        return mean, spread * 4 / math.sqrt(self.n_qubits)

    def _warm_start(self, network: Network, X: Inputs, y: NDArray, extras: dict) -> None:
        if self.strategy == "scratch":
            return
        pretrained = self._base
        if not isinstance(self.base, FrozenEstimator):
            pretrained = clone(pretrained).set_params(
                device=self.device, random_state=self.random_state
            )
            pretrained.fit(X, y, **extras)
        network.encoder.load_state_dict(pretrained.network_.encoder.state_dict())
        self.input_offset_, self.input_scale_ = pretrained.input_offset_, pretrained.input_scale_

    def _train(self, network: Network, inputs: Inputs, targets: NDArray, options: dict) -> NDArray:
        if self.strategy != "frozen":
            return super()._train(network, inputs, targets, options)
        if watched := options["validation"]:  # a fixed encoder needs to see each row only once
            options["validation"] = training.predict(network.encoder, watched[0]), watched[1]
        embeddings = training.predict(network.encoder, inputs)
        return training.train(network.head, embeddings, targets, self.schedule(), **options)
