"""A quantum head on a classical encoder, and the controls that say whether it helps."""

import copy
import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from qmolprop.errors import InputError
from qmolprop.models.neural.classical import ClassicalNetwork, min_max
from qmolprop.models.neural.mlp import MLP
from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.models.quantum.own_circuits import (
    InitialWeights,
    check_noise_is_used,
    new_generator,
    own_circuit,
    starting_weights,
)
from qmolprop.models.settings import (
    Count,
    Seed,
    changed_settings,
    check_settings,
)
from qmolprop.nn import training
from qmolprop.nn.batches import Inputs
from qmolprop.nn.heads import CircuitHead, FourierHead, ProjectedHead, QuantumHead, set_noise
from qmolprop.nn.network import Network
from qmolprop.quantum import Circuit
from qmolprop.quantum.ladder.z_sum import ladder_circuit
from qmolprop.quantum.library import trainable_twin
from qmolprop.quantum.noise import Noise
from qmolprop.quantum.observables import as_observables, widened, z_sum

HEADS = ("quantum", "unentangled", "classical")
_TWIN_SPREAD = 0.3  # radians


@dataclass(eq=False, repr=False)
class Hybrid(NeuralRegressor):
    """The encoder of `base` (an `MLP` by default, or a `GNN`) under a `QuantumHead`.

    Parameters
    ----------
    base : Gives the encoder and all training settings. Wrapped in scikit-learn's
        `FrozenEstimator`, a fitted one stands for the pretraining.
    strategy : `scratch` (HQSc) starts from random weights. `finetune` (HQFi) and `frozen` (HQFr)
        first fit `base` on the same rows, then train everything, or the projection and head alone.
    head : `quantum`; `unentangled`, its twin with no CNOTs and as many working weights;
        or `classical`, a `FourierHead`.
    circuit, observable : Your own head, and what it reads: by default the sum of Z. A linear layer
        gives the circuit its features, each as an angle from 0 to pi.
    noise, shots : A device's name or a `NoiseModel`, and the measurements of each string. Both are
        on in training. See also `with_noise`.
    initial_weights : The head's; see `VQR`.
    """

    base: ClassicalNetwork | FrozenEstimator | None = None
    _: KW_ONLY
    n_qubits: Count = 4
    depth: Count = 3
    circuit: Circuit | None = None
    observable: str | dict | None = None
    strategy: Literal["scratch", "finetune", "frozen"] = "finetune"
    head: Literal["quantum", "unentangled", "classical"] = "quantum"
    noise: Noise = None
    shots: Count | None = None
    initial_weights: InitialWeights = "full"
    device: str = "cpu"
    random_state: Seed = 0

    is_twin_ = False  # models stored without it left out their CNOTs, and did no more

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
        head = self._head()
        if not isinstance(head, FourierHead) and changed_settings(self, ["initial_weights"]):
            start = starting_weights(self.initial_weights, head.weight.numel(), new_generator(self))
            head.weight.data[:] = torch.tensor(start).view(head.weight.shape)
        return Network(encoder, ProjectedHead(encoder.width, head))

    def _head(self) -> QuantumHead | CircuitHead | FourierHead:
        is_entangled = self.head == "quantum"
        options: dict[str, Any] = {"noise": self.noise, "shots": self.shots}
        if self.circuit is None and self.observable is None and not self.is_twin_:
            if self.head == "classical":
                return FourierHead(self.n_qubits, self.depth)
            return QuantumHead(self.n_qubits, self.depth, entangled=is_entangled, **options)
        if self.circuit is None:
            circuit = ladder_circuit(self.n_qubits, self.depth)
        else:
            circuit = own_circuit(self, self.circuit, ("n_qubits", "depth"))
        if self.head == "classical":  # with as many weights at least
            depth = max(1, math.ceil(circuit.n_weights / circuit.n_features))
            return FourierHead(circuit.n_features, depth)
        if self.is_twin_:
            return self._twin(circuit, options)
        return CircuitHead(circuit, self.observable or z_sum(circuit.n_qubits), **options)

    def _twin(self, circuit: Circuit, options: dict[str, Any]) -> CircuitHead:
        """It starts with each Z at zero and steep: random weights would start it far off."""
        twin = trainable_twin(circuit)
        observable = z_sum(twin.n_qubits)
        if self.observable:
            own = as_observables(self.observable, circuit.n_qubits).terms()
            observable |= widened(own, twin.n_qubits)[0]
        start = torch.empty(twin.n_weights).uniform_(-_TWIN_SPREAD, _TWIN_SPREAD)
        for gate in twin.gates[twin.n_qubits :]:
            if gate.name == "ry":  # a later upload, which is to do nothing at the middle angle
                _, weight = gate.angle.operands  # type: ignore[union-attr]
                start[weight.operands[0]] -= math.pi / 2
        return CircuitHead(twin, observable, initial_weights=start, **options)

    def _fit_scales(self, X: Inputs, y: NDArray) -> None:
        check_noise_is_used(self)
        self.is_twin_ = self.head == "unentangled"
        super()._fit_scales(X, y)

    def schedule(self) -> training.Schedule:
        return self._base.schedule()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        if self._base.recipe == "paper":
            return min_max(y)
        # A sum of strings spreads as its coefficients' norm.
        # A quarter of that leaves room for the tails.
        mean, spread = super()._target_scaling(y)
        n_qubits = self.circuit.n_qubits if self.circuit else self.n_qubits
        observable = self.observable if self.head == "quantum" else None
        terms = as_observables(observable or z_sum(n_qubits), n_qubits).coefficients
        return mean, spread * 4 / np.linalg.norm(terms)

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
