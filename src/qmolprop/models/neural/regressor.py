"""What all neural regressors share: scaling, the inner split, checkpoints and prediction."""

from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import GroupShuffleSplit
from sklearn.utils import Tags, check_random_state

from qmolprop.features.graph_rows import GraphRows
from qmolprop.models.base import Regressor
from qmolprop.models.settings import (
    Seed,
)
from qmolprop.nn import training
from qmolprop.nn.batches import Inputs
from qmolprop.nn.network import Network
from qmolprop.nn.seeding import seeded

_INNER_FRACTION = 0.1
_MIN_GROUPS_FOR_INNER_SPLIT = 100  # fewer would pick the epoch by noise
_INPUT_LIMIT = 8.0  # standard deviations; some descriptors have wild tails


class NeuralRegressor(Regressor):
    """A subclass says how to `build` its network, and gives its `schedule`."""

    device: str
    random_state: Seed
    _input_dtype: ClassVar[Any] = [np.float64, np.float32]
    stops_early = True
    batches_molecules = False

    def build(self) -> Network:
        """Return an untrained network for `n_features_in_` inputs and `n_outputs_` targets."""
        raise NotImplementedError

    def schedule(self) -> training.Schedule:
        """Return the training settings."""
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        *,
        validation: tuple[ArrayLike | GraphRows, ArrayLike] | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        """Train, keeping the epoch that does best on a tenth of the `groups`, set aside.

        With `validation`, that pair picks the epoch and all of X is trained on. With
        `checkpoint_dir`, a repeated call resumes.
        """
        X, y = self._check_fit(X, y)
        self.bond_task_ = isinstance(X, GraphRows) and X.sites is not None
        self.flat_target_, self.n_outputs_ = y.ndim == 1, y[0].size
        device = training.torch_device(self.device)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self._fit_scales(X, y)
        with seeded(seed):
            network = self.build()
        extras = {"groups": groups, "validation": validation, "checkpoint_dir": checkpoint_dir}
        self._warm_start(network, X, y, extras)

        inputs, targets = self._scale_inputs(X), self._scale_targets(y)
        if groups is None:
            groups = X.graph if isinstance(X, GraphRows) else np.arange(len(X))
        groups, watched = np.asarray(groups), None
        if validation is not None:
            watched = self._inputs(validation[0]), self._scale_targets(np.asarray(validation[1]))
        elif self.stops_early and (split := _inner_split(groups, seed)):
            kept, set_aside = split
            watched = inputs[set_aside], targets[set_aside]
            inputs, targets, groups = inputs[kept], targets[kept], groups[kept]
        # One pass over a molecule gives all its bonds, so they belong in one batch.
        units = groups if self.bond_task_ or self.batches_molecules else None

        options = {
            "seed": seed,
            "units": units,
            "validation": watched,
            "checkpoint_dir": checkpoint_dir,
        }
        self.history_ = self._train(network.to(device), inputs, targets, options)
        self.network_ = network.cpu().eval()
        return self

    def predict(self, X: ArrayLike | GraphRows) -> NDArray[np.float64]:
        """Return one value a row, or one a row and target."""
        inputs = self._inputs(X)
        values = training.predict(self.network_, inputs) * self.target_scale_ + self.target_offset_
        return values[:, 0] if self.flat_target_ else values

    def embed(self, X: ArrayLike | GraphRows) -> NDArray[np.float32]:
        """Return the encoder's vector for each row."""
        inputs = self._inputs(X)
        return training.predict(self.network_.encoder, inputs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _target_scaling(self, y: NDArray) -> tuple[NDArray, NDArray]:
        """Return each target's offset and scale."""
        return np.nanmean(y, axis=0), np.nanstd(y, axis=0)

    def _warm_start(self, network: Network, X: Inputs, y: NDArray, extras: dict) -> None:
        """Put pretrained weights into the new network, if this model has any."""

    def _train(self, network: Network, inputs: Inputs, targets: NDArray, options: dict) -> NDArray:
        return training.train(network, inputs, targets, self.schedule(), **options)

    def _fit_scales(self, X: Inputs, y: NDArray) -> None:
        values = X.descriptors if isinstance(X, GraphRows) else X
        # Standardising a rare fingerprint bit would make it the largest input of all.
        is_count = (values == np.abs(values.round())).all(axis=0) & (np.median(values, axis=0) == 0)
        spread = values.std(axis=0, dtype=np.float64)
        self.input_offset_ = np.where(is_count, 0, values.mean(axis=0, dtype=np.float64))
        self.input_scale_ = np.where(is_count | (spread < 1e-12), np.maximum(spread, 1), spread)
        self.target_offset_, scale = self._target_scaling(y.reshape(len(y), -1))
        self.target_scale_ = np.where(scale > 0, scale, 1.0)

    def _inputs(self, X: Any) -> Inputs:
        return self._scale_inputs(self._check_predict(X))

    def _scale_inputs(self, X: Inputs) -> Inputs:
        values = X.descriptors if isinstance(X, GraphRows) else X
        standardised = (values - self.input_offset_) / self.input_scale_
        scaled = standardised.clip(-_INPUT_LIMIT, _INPUT_LIMIT).astype(np.float32)
        return X.with_descriptors(scaled) if isinstance(X, GraphRows) else scaled

    def _scale_targets(self, y: NDArray) -> NDArray[np.float32]:
        return ((y.reshape(len(y), -1) - self.target_offset_) / self.target_scale_).astype("f4")


def _inner_split(groups: NDArray, seed: int) -> tuple[NDArray, NDArray] | None:
    if len(np.unique(groups)) < _MIN_GROUPS_FOR_INNER_SPLIT:
        return None
    splitter = GroupShuffleSplit(1, test_size=_INNER_FRACTION, random_state=seed)
    return next(splitter.split(groups, groups=groups))
