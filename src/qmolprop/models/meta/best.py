"""The strongest of several classical models, as an opponent for the others."""

from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from qmolprop.models.base import Regressor, fit_clone
from qmolprop.models.classical.linear import Linear
from qmolprop.models.classical.svr import SVR
from qmolprop.models.classical.trees import GradientBoosting
from qmolprop.models.meta.search import inner_errors
from qmolprop.models.settings import Seed, Several

_INNER_FOLDS, _N_KINDS = 3, 3
_ROWS_FOR_ONE_FOLD = 2000  # a third of so many rows tells three kinds of model apart
_SVR_RANGES = {"gamma": loguniform(0.03, 5), "C": loguniform(0.3, 50)}


class BestClassical(Regressor):
    """Of SVR, boosted trees and ridge regression, the one with the least error on inner folds.

    Beyond those three, `n_candidates` also tries points of the first two's grids, and then further
    settings of SVR. The trees grow with the number of rows. From 2,000 rows, one inner fold
    chooses among the first three.
    """

    def __init__(self, n_candidates: Several = 3, random_state: Seed = 0) -> None:
        self.n_candidates = n_candidates
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        checkpoint_dir: Path | None = None,
    ) -> Self:
        """Choose, with each of the `groups` in one fold, and refit on all rows."""
        X, y = self._check_fit(X, y, min_rows=_INNER_FOLDS)
        candidates = self._candidates(len(y))[: self.n_candidates]
        is_quick = self.n_candidates <= _N_KINDS and len(y) >= _ROWS_FOR_ONE_FOLD
        errors = inner_errors(
            candidates, X, y, groups, _INNER_FOLDS, n_scored=1 if is_quick else None
        )
        self.best_estimator_ = fit_clone(
            candidates[errors.argmin()], X, y, checkpoint_dir=checkpoint_dir
        )
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        X = self._check_predict(X)
        return self.best_estimator_.predict(X)

    def _candidates(self, n_rows: int) -> list[Regressor]:
        n_trees = int(np.clip(n_rows / 4, 40, 300))
        trees = GradientBoosting(
            max_iter=n_trees,
            learning_rate=min(0.25, 18 / n_trees),
            max_leaf_nodes=int(np.clip(n_rows / 30, 4, 31)),
            random_state=self.random_state,
        )
        usual = [SVR(random_state=self.random_state), trees]
        grids = (
            [clone(model).set_params(**point) for point in ParameterGrid(model.search_grid)]
            for model in usual
        )
        draws = ParameterSampler(_SVR_RANGES, max(1, self.n_candidates), random_state=0)
        further = [clone(usual[0]).set_params(**point) for point in draws]
        return [*usual, Linear(), *filter(None, chain(*zip_longest(*grids))), *further]
