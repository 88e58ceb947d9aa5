"""`auto`: fine-tuned networks, blended with two models on descriptors."""

import copy
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import nn

from qmolprop import progress
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.models.base import Grid, Regressor, fit_clone
from qmolprop.models.classical.kernel_ridge import KernelRidge
from qmolprop.models.classical.median import Median
from qmolprop.models.classical.trees import GradientBoosting
from qmolprop.models.neural.bond_network import BondNetwork
from qmolprop.models.neural.molecule_network import MoleculeNetwork
from qmolprop.models.neural.regressor import NeuralRegressor
from qmolprop.models.settings import (
    Count,
    CountOrZero,
    Positive,
)
from qmolprop.nn.encoders.gated import BondEncoder
from qmolprop.nn.encoders.molecule import PooledMessages
from qmolprop.nn.training import predict
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.encoder import shipped_encoder
from qmolprop.uncertainty.intervals import ScaledInterval

_SMALL, _LARGE = 500, 5000  # molecules
_MIN_MOLECULES = 5
_STEPS = 20  # the blend's weights are multiples of one over this


@dataclass(eq=False, repr=False, kw_only=True)
class Auto(Regressor):
    """The best recipe that we have for a table's size. Targets may be several, with gaps (NaN).

    Each of `n_members` networks starts from the bond model, learns all targets together, and leaves
    out its own tenth of the molecules (a fifth, in a small table). Their mean is blended with
    boosted trees, kernel ridge regression and the median. The left-out rows set each target's
    `weights_` for those four, and give its `held_out_mae_` and the 90% `half_width_`.

    By default there are five members up to 500 molecules, three up to 5,000, and then two.
    """

    _reads_graphs = learns_together = True

    search_grid: ClassVar[Grid] = {"epochs": [15, 25, 40], "learning_rate": [1e-3, 3e-3]}

    n_members: Count | None = None
    epochs: Count = 25
    learning_rate: Positive = 2.5e-3
    device: str = "cpu"
    random_state: CountOrZero | None = 0

    def fit(
        self,
        X: GraphRows,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        """Fit on graphs that carry descriptors. With `checkpoint_dir`, a repeated call resumes."""
        X, y = self._check_fit(X, y)
        self.flat_target_, y = np.ndim(y) == 1, y.reshape(len(X), -1)
        groups = np.asarray(X.graph if groups is None else groups)
        splits = self._splits(groups, y)
        inputs, count = _network_inputs(X), len(np.unique(groups))
        fits = run_jobs(
            partial(
                self._network(number, count, X.sites is not None).fit,
                *(inputs[rows], y[rows], groups[rows]),
                checkpoint_dir=checkpoint_dir,
            )
            for number, (rows, _) in enumerate(splits)
        )
        self.networks_ = list(progress.track(fits, "Networks", len(splits)))
        by_network = np.full(y.shape, np.nan)
        for network, (_, rows) in zip(self.networks_, splits, strict=True):
            by_network[rows] = network.predict(inputs[rows])

        # The model keeps its own copy, so that new shipped weights never change its predictions.
        shipped = shipped_encoder()
        self.bond_task_, self.shape_ = X.sites is not None, (shipped.width, shipped.n_layers)
        encoder = copy.deepcopy(shipped.member(0))
        self.network_ = encoder if self.bond_task_ else PooledMessages(encoder.messages)
        features = self._features(X)
        blends = [
            self._blend(features, target, held_out, splits)
            for target, held_out in progress.track(
                zip(y.T, by_network.T, strict=True), "Blending", y.shape[1]
            )
        ]
        self.others_, weights, errors = map(list, zip(*blends, strict=True))
        self.weights_ = np.array(weights)
        self.held_out_mae_ = np.array([np.mean(each) for each in errors])
        self.intervals_ = [ScaledInterval.fit(each) for each in errors]
        return self

    def predict(self, X: GraphRows) -> NDArray[np.float64]:
        """Return one value a row, or one a row and target."""
        X = self._check_predict(X)
        inputs, features = _network_inputs(X), self._features(X)
        mean = np.mean([network.predict(inputs) for network in self.networks_], axis=0)
        values = np.column_stack(
            [
                np.column_stack([first, *_predictions(others, features)]) @ weights
                for first, others, weights in zip(mean.T, self.others_, self.weights_, strict=True)
            ]
        )
        return values[:, 0] if self.flat_target_ else values

    @property
    def half_width_(self) -> NDArray[np.float64]:
        return np.array([interval.constant_half_width for interval in self.intervals_])

    @property
    def needs_descriptors(self) -> bool:
        return True

    @property
    def starts_from_encoder(self) -> bool:
        return True

    def build(self) -> nn.Module:
        """Return the frozen encoder, untrained."""
        encoder = BondEncoder(*self.shape_, 0.0, 0)
        return encoder if self.bond_task_ else PooledMessages(encoder.messages)

    def _features(self, X: GraphRows) -> list[NDArray]:
        """Return the input of the trees, the kernel and the median."""
        joined = np.hstack([np.arcsinh(X.descriptors), predict(self.network_, X)])
        return [X.descriptors if X.shape[1] else joined, joined, joined]

    def _splits(self, groups: NDArray, y: NDArray) -> list[tuple[NDArray, NDArray]]:
        """Return each member's rows to fit and to leave out. The rarest target sets the sizes."""
        known = ~np.isnan(y)
        counts = np.array([len(np.unique(groups[rows])) for rows in known.T])
        if counts.min() < _MIN_MOLECULES:
            raise InputError(
                f"auto needs at least {_MIN_MOLECULES} different molecules, not {counts.min()}."
            )
        is_small = counts.min() <= _SMALL
        members = self.n_members or (5 if is_small else 3 if counts.max() <= _LARGE else 2)
        n_folds = max(members, 5 if is_small else 10)
        if n_folds > counts.min():
            raise InputError(f"{members} members need as many different molecules.")
        # Molecules are dealt out in the order of their rarest target, so each fold gets its share.
        distinct, group = np.unique(groups, return_inverse=True)
        rarity = np.full(len(distinct), np.inf)
        np.minimum.at(rarity, group, np.where(known, counts, np.inf).min(axis=1))
        shuffled = np.random.default_rng(self.random_state).random(len(distinct))
        fold = (np.argsort(np.lexsort((shuffled, rarity))) % n_folds)[group]
        return [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in range(members)]

    def _network(self, number: int, n_molecules: int, of_bonds: bool) -> NeuralRegressor:
        network = BondNetwork(strategy="finetune") if of_bonds else MoleculeNetwork(trunk=number)
        return network.set_params(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            batch_size=int(np.clip(n_molecules // 40, 24, 128)),
            device=self.device,
            width=shipped_encoder().width,
            n_layers=shipped_encoder().n_layers,
            random_state=None
            if self.random_state is None
            else (self.random_state + number) % 2**31,
        )

    def _blend(
        self, features: list[NDArray], y: NDArray, by_network: NDArray, splits: list
    ) -> tuple[list, NDArray, NDArray]:
        """Return the other models fitted on all rows, the weights, and the left-out errors."""

        def fitted(rows: NDArray) -> list:
            trees = GradientBoosting(max_features=0.25, random_state=self.random_state)
            models = zip((trees, KernelRidge(), Median()), features, strict=True)
            return [fit_clone(model, matrix[rows], y[rows]) for model, matrix in models]

        known, blocks = ~np.isnan(y), []
        for train, test in splits:
            if len(test := test[known[test]]):
                others = _predictions(fitted(train[known[train]]), [f[test] for f in features])
                blocks.append(np.column_stack([by_network[test], *others]) - y[test, None])
        residuals = np.vstack(blocks)
        weights = _likely_weights(residuals)
        return fitted(np.flatnonzero(known)), weights, np.abs(residuals @ weights)


def _network_inputs(X: GraphRows) -> GraphRows:
    """The bond network takes no descriptors. For the other, their long tails are tamed."""
    if X.sites is not None:
        return X.with_descriptors(np.empty((len(X), 0)))
    return X.with_descriptors(np.arcsinh(X.descriptors))


def _predictions(models: list, features: list[NDArray]) -> list[NDArray]:
    return [model.predict(matrix) for model, matrix in zip(models, features, strict=True)]


def _likely_weights(residuals: NDArray) -> NDArray[np.float64]:
    """Average all convex blends, each by its Laplace likelihood: few rows then decide little."""
    grid = np.array(list(product(range(_STEPS + 1), repeat=residuals.shape[1])))
    grid = grid[grid.sum(axis=1) == _STEPS] / _STEPS
    errors = np.array([np.abs(residuals @ weights).mean() for weights in grid]) + 1e-12
    likelihood = (errors.min() / errors) ** len(residuals)
    return likelihood @ grid / likelihood.sum()
