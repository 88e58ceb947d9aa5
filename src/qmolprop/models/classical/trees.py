"""Tree ensembles. scikit-learn grows them; we keep plain arrays, which any release can read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.utils import gen_batches

from qmolprop.models.base import Grid, Regressor
from qmolprop.models.scaling import distinct_rows
from qmolprop.models.settings import (
    Count,
    Positive,
    Seed,
    Several,
    Share,
)
from qmolprop.parallel import thread_pools
from qmolprop.storage.cache import cached

_PATHS_PER_PASS = 2**17
_ROWS_PER_BIN = 8  # finer bins cost a small table time, and gain it no accuracy
_MIN_THREADED = 200_000  # values; on fewer, threads wait for each other longer than they work


class Tree(NamedTuple):
    """One value a node. A leaf's `left` is 0 or less; a row goes left if feature <= threshold."""

    feature: NDArray
    threshold: NDArray
    left: NDArray
    right: NDArray
    value: NDArray


class TreeEnsemble(Regressor):
    """y = the sum of one leaf's value from each tree."""

    _input_dtype: ClassVar[Any] = np.float32

    def _grow(self, X: NDArray, y: NDArray) -> Iterator[Tree]:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees."""
        return self._keep(list(self._grow(*self._check_fit(X, y))))

    def _keep(self, trees: list[Tree]) -> Self:
        """Lay the trees' nodes end to end."""
        sizes = [len(tree.value) for tree in trees]
        feature, self.threshold_, left, right, self.value_ = map(
            np.concatenate, zip(*trees, strict=True)
        )
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        self.feature_ = np.where(left > 0, feature, -1).astype(np.int32)
        children = np.column_stack([left, right]) + np.repeat(self.roots_, sizes)[:, None]
        self.children_ = children.astype(np.int32)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return one value a row."""
        distinct, row = distinct_rows(self._check_predict(X))
        passes = gen_batches(len(distinct), max(1, _PATHS_PER_PASS // len(self.roots_)))
        return np.concatenate([self._descend(distinct[rows]) for rows in passes])[row]

    def _descend(self, X: NDArray) -> NDArray:
        nodes = np.repeat(self.roots_, len(X))
        moving = np.arange(len(nodes))
        for _ in self.value_:  # no path is longer, even in a damaged file
            moving = moving[self.feature_[nodes[moving]] >= 0]
            if not len(moving):
                break
            at = nodes[moving]
            goes_right = X[moving % len(X), self.feature_[at]] > self.threshold_[at]
            nodes[moving] = self.children_[at, goes_right.view(np.int8)]
        return self.value_[nodes].reshape(-1, len(X)).sum(axis=0)


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForest(TreeEnsemble):
    """scikit-learn's `RandomForestRegressor`, whose parameters these are."""

    search_grid: ClassVar[Grid] = {"min_samples_split": [2, 5, 12], "max_features": [0.33, 1.0]}

    n_estimators: Count = 100
    max_depth: Count | None = None
    min_samples_split: Several = 2
    max_features: Share | Count | Literal["sqrt", "log2"] | None = 0.4
    random_state: Seed = 0

    def _grow(self, X: NDArray, y: NDArray) -> Iterator[Tree]:
        for member in RandomForestRegressor(**self.get_params(), n_jobs=-1).fit(X, y):
            tree = member.tree_
            values = tree.value[:, 0, 0] / self.n_estimators
            yield Tree(
                tree.feature, tree.threshold, tree.children_left, tree.children_right, values
            )


@dataclass(eq=False, repr=False, kw_only=True)
class GradientBoosting(TreeEnsemble):
    """scikit-learn's `HistGradientBoostingRegressor`, whose parameters these are."""

    search_grid: ClassVar[Grid] = {"max_leaf_nodes": [8, 31, 63], "learning_rate": [0.03, 0.1]}

    max_iter: Count = 300
    learning_rate: Positive = 0.06
    max_leaf_nodes: Several = 31
    min_samples_leaf: Count = 8
    max_features: Share = 0.4
    random_state: Seed = 0

    def fit(self, X: ArrayLike, y: ArrayLike, checkpoint_dir: Path | None = None) -> Self:
        """Fit. `checkpoint_dir` keeps the trees, as `best` often asks for a comparison's own."""
        checked = self._check_fit(X, y)
        inputs = "list of boosted trees", self.get_params(), checked
        trees = cached(checkpoint_dir, inputs, lambda: list(map(list, self._grow(*checked))))
        self.n_iter_ = len(trees)
        return self._keep([Tree(*arrays) for arrays in trees])

    def _grow(self, X: NDArray, y: NDArray) -> Iterator[Tree]:
        if len(y) < 2 * self.min_samples_leaf:  # too few for any split
            zero = np.zeros(1, dtype=np.int64)
            yield Tree(zero, np.zeros(1), zero, zero, np.array([y.mean()], dtype=np.float64))
            return
        n_bins, settings = int(np.clip(len(y) / _ROWS_PER_BIN, 32, 255)), self.get_params()
        model = HistGradientBoostingRegressor(**settings, max_bins=n_bins, early_stopping=False)
        with thread_pools().limit(limits=1 if X.size < _MIN_THREADED else None, user_api="openmp"):
            model.fit(X, y)
        # scikit-learn has no public view of these trees; a test compares our predictions to its.
        for number, (predictor,) in enumerate(model._predictors):
            nodes = predictor.nodes
            values = nodes["value"] + (0 if number else model._baseline_prediction.item())
            yield Tree(
                nodes["feature_idx"], nodes["num_threshold"], nodes["left"], nodes["right"], values
            )
