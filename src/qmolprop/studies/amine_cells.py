"""The amine study's fits. Each is a cell, kept on disk so that a rerun continues."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import mean_absolute_error, r2_score

from qmolprop.evaluation.crossval import Entry, Fold, held_out
from qmolprop.models.base import fit_clone
from qmolprop.models.neural.hybrid import Hybrid
from qmolprop.storage.cache import cached
from qmolprop.studies.amine_heads import DESIGNS, ContinuedHead

STRATEGIES = {"scratch": "HQSc", "finetune": "HQFi", "frozen": "HQFr"}
TEST_DEVICE = "ibm_fez"


class Variant(NamedTuple):
    """A hybrid to build on a job's network. A `design` is one of `DESIGNS`."""

    strategy: str
    n_qubits: int
    head: str = "quantum"
    noise: str | None = None
    design: str | None = None

    def label(self, encoder: str) -> str:
        suffix = {"quantum": "", "unentangled": "-unentangled", "classical": "-control"}[self.head]
        if self.design:
            suffix = f", {self.design}"
        return f"{encoder} {STRATEGIES[self.strategy]}/{self.n_qubits}Q{suffix}"


@dataclass
class Job:
    """One classical model on one fold, and the hybrids that share its pretraining."""

    property: str
    entry: Entry
    variants: list[Variant]
    y: NDArray
    groups: NDArray
    fold: Fold
    picks_epoch_on_test: bool
    cells: Path

    def run(self) -> pd.DataFrame:
        """Return the held-out predictions of every fit, computing those that are not on disk."""
        inputs = self.entry.labels, self.entry.fit_inputs, self.y, self.groups, self.fold
        pretrained = cache(
            partial(cached, self._work, inputs, partial(self._fit, self.entry.estimator))
        )
        tables = [
            cached(self.cells, (inputs, variant), partial(self._cell, pretrained, variant))
            for variant in (None, *self.variants)
        ]
        shutil.rmtree(self._work, ignore_errors=True)
        return pd.concat(tables).assign(property=self.property)

    @cached_property
    def _work(self) -> Path:
        """The folder of what is needed only until this job's cells are done."""
        return self.cells / " ".join([self.property, *self.entry.labels, str(self.fold.number)])

    def _fit(self, estimator: Any) -> Any:
        X, (_, train, test) = self.entry.X, self.fold
        return fit_clone(
            estimator,
            X[train],
            self.y[train],
            groups=self.groups[train],
            validation=(X[test], self.y[test]) if self.picks_epoch_on_test else None,
            checkpoint_dir=self._work,
        )

    def _cell(self, pretrain: Callable[[], Any], variant: Variant | None) -> pd.DataFrame:
        pretrained = pretrain()
        if variant is None:
            return self._scored(pretrained, self.entry.model, "none")
        settings = variant._asdict() | DESIGNS.get(variant.design or "", {})
        settings |= {"device": pretrained.device, "random_state": pretrained.random_state}
        design = settings.pop("design")
        model = self._fit(Hybrid(FrozenEstimator(pretrained), **settings))
        if design in ("grown", "refitted"):
            train = self.fold.train
            model = ContinuedHead(model, design == "grown").fit(self.entry.X[train], self.y[train])
        label = variant.label(self.entry.model)
        tables = [self._scored(model, label, variant.noise or "none")]
        if variant.head == "quantum" and variant.noise is None and design is None:
            tables.append(
                self._scored(model.with_noise(TEST_DEVICE), label, f"{TEST_DEVICE} at test only")
            )
        return pd.concat(tables)

    def _scored(self, model: Any, label: str, noise: str) -> pd.DataFrame:
        predicted, train = model.predict(self.entry.X), self.fold.train
        return held_out(
            (label, self.entry.recipe, self.entry.features),
            self.fold,
            self.y,
            predicted[self.fold.test],
        ).assign(
            noise=noise,
            train_r2=r2_score(self.y[train], predicted[train]),
            train_mae=mean_absolute_error(self.y[train], predicted[train]),
        )
