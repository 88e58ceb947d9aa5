"""What all neural regressors share: scaling, the inner split, checkpoints and prediction."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GroupShuffleSplit
from sklearn.utils import Tags, check_array, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from qmolprop.errors import InputError
from qmolprop.features.graphs import GraphRows
from qmolprop.nn import training
from qmolprop.nn.batches import Inputs
from qmolprop.nn.checkpoints import Checkpoint
from qmolprop.nn.network import Network

_INNER_FRACTION = 0.1
_MIN_GROUPS_FOR_INNER_SPLIT = 100  # fewer would pick the epoch by noise
_INPUT_LIMIT = 8.0  # standard deviations; some descriptors have wild tails


class NeuralRegressor(RegressorMixin, BaseEstimator):
    """A subclass says how to `build` its network, and gives its `schedule`."""

    device: str
    random_state: int | None
    reads_graphs = False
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
        X: ArrayLike | GraphRows,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        validation: tuple[ArrayLike | GraphRows, ArrayLike] | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        """Train, keeping the epoch that does best on a tenth of the `groups`, set aside.

        With `validation`, that pair picks the epoch and all of X is trained on. With
        `checkpoint_dir`, a repeated call resumes.
        """
        X, y = self._validate_for_fit(X, y)
        device = _device(self.device)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self._fit_scales(X, y)
        with torch.random.fork_rng():
            torch.manual_seed(seed)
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
            watched = inputs[split[1]], targets[split[1]]
            inputs, targets, groups = inputs[split[0]], targets[split[0]], groups[split[0]]
        # One pass over a molecule gives all its bonds, so they belong in one batch.
        units = groups if self.bond_task_ or self.batches_molecules else None

        options: dict[str, Any] = {"seed": seed, "units": units, "validation": watched}
        if checkpoint_dir is not None:
            settings = {k: repr(v) for k, v in self.get_params().items() if "device" not in k}
            checkpoint = Checkpoint(checkpoint_dir, (settings, inputs, targets, options))
            options |= {"resume": checkpoint.load(), "on_epoch": checkpoint.save}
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
        return training.predict(self.network_.encoder, self._inputs(X))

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

    def _validate_for_fit(self, X: Any, y: Any) -> tuple[Inputs, NDArray]:
        self._check_kind(X)
        self.bond_task_ = isinstance(X, GraphRows) and X.site is not None
        if isinstance(X, GraphRows):
            self.n_features_in_ = X.shape[1]
            y = check_array(y, ensure_2d=False, ensure_all_finite="allow-nan")
            if len(y) != len(X) or np.isnan(y.reshape(len(y), -1)).all(axis=1).any():
                raise InputError("Each row needs a value for at least one target.")
        else:
            X, y = validate_data(
                self, X, y, multi_output=get_tags(self).target_tags.multi_output, y_numeric=True
            )
        self.flat_target_ = y.ndim == 1
        self.n_outputs_ = y[0].size
        return X, y.astype(np.float64)

    def _check_kind(self, X: object) -> None:
        if isinstance(X, GraphRows) != self.reads_graphs:
            wanted = "molecular graphs" if self.reads_graphs else "a numeric matrix"
            raise InputError(f"{type(self).__name__} reads {wanted}.")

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
        check_is_fitted(self)
        self._check_kind(X)
        if not isinstance(X, GraphRows):
            X = validate_data(self, X, reset=False)
        return self._scale_inputs(X)

    def _scale_inputs(self, X: Inputs) -> Inputs:
        values = X.descriptors if isinstance(X, GraphRows) else X
        scaled = (values - self.input_offset_) / self.input_scale_
        scaled = scaled.clip(-_INPUT_LIMIT, _INPUT_LIMIT).astype(np.float32)
        return replace(X, descriptors=scaled) if isinstance(X, GraphRows) else scaled

    def _scale_targets(self, y: NDArray) -> NDArray[np.float32]:
        return ((y.reshape(len(y), -1) - self.target_offset_) / self.target_scale_).astype("f4")


def _inner_split(groups: NDArray, seed: int) -> tuple[NDArray, NDArray] | None:
    if len(np.unique(groups)) < _MIN_GROUPS_FOR_INNER_SPLIT:
        return None
    splitter = GroupShuffleSplit(1, test_size=_INNER_FRACTION, random_state=seed)
    return next(splitter.split(groups, groups=groups))


def _device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"Cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
