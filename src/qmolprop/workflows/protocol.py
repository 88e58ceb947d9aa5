"""How a comparison's models are fitted and scored: the folds, their repeats and the seeds."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.datasets.splits import assign_folds, molecule_groups
from qmolprop.errors import InputError
from qmolprop.evaluation.crossval import Entry, Fold, cross_validate, make_folds
from qmolprop.features.featurizer import NO_FEATURES, Featurizer
from qmolprop.models.base import learns_together
from qmolprop.models.catalog import Recipe
from qmolprop.workflows.tasks import Task

_MIN_TRAINING_MOLECULES = 3


@dataclass
class Protocol:
    """Each repeat deals the folds anew, unless the task gives them, and seeds the models anew."""

    task: Task
    split: str = "molecule"
    n_folds: int = 5
    repeats: int = 1
    seed: int = 0
    checkpoints: Path | None = None
    _features: dict[str, Any] = field(default_factory=dict)
    _fold_numbers: dict[bytes, int] = field(default_factory=dict)  # by their rows

    def __post_init__(self) -> None:
        if self.has_given_folds:
            self.split, self.n_folds = "given", self.task.table["given_fold"].nunique()
        counts = {"repeats": (self.repeats, 1), "folds": (self.n_folds, 2), "seed": (self.seed, 0)}
        for name, (value, least) in counts.items():
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number from {least}.")

    @property
    def has_given_folds(self) -> bool:
        return "given_fold" in self.task.table

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        return molecule_groups(self.task.table)

    def fold_of_row(self, repeat: int = 0) -> NDArray:
        """Return each row's fold. A fold that comes again keeps its number, so it counts once."""
        table, target = self.task.table, self.task.targets[0]
        if self.has_given_folds:
            return np.array(table["given_fold"].tolist())
        folds = assign_folds(
            table, self.split, self.n_folds, seed=self.seed + repeat, target=target
        )
        numbers = [
            self._fold_numbers.setdefault(
                np.flatnonzero(folds == n).tobytes(), len(self._fold_numbers)
            )
            for n in range(self.n_folds)
        ]
        return np.array(numbers)[folds]

    def entry(self, label: str, recipe: Recipe, repeat: int = 0) -> Entry:
        """Return a recipe's seeded estimator with its input."""
        names = recipe.feature_names(self.task.of_bonds)
        if not self.task.has_molecules and names != NO_FEATURES:
            raise InputError(f"{label} reads molecules, and this table has none.")
        if names not in self._features:
            featurizer = Featurizer(names, self.task.descriptors)
            self._features[names] = featurizer.transform_all(self.task.table)
        estimator = recipe.seeded(self.seed, repeat).estimator()
        origin = "paper" if recipe.is_papers else "default"
        return Entry(label, origin, names, estimator, self._features[names])

    def run(self, recipes: dict[str, Recipe], train_size: int | None = None) -> pd.DataFrame:
        """Return a line for each target, model, repeat and held-out `row` of the task's table.

        `train_size` limits the molecules to fit on, and leaves the held-out rows as they are.
        """
        return pd.concat(
            [
                lines.assign(repeat=repeat)
                for repeat in range(self.repeats)
                for lines in self._repeat(recipes, repeat, train_size)
            ],
            ignore_index=True,
        )

    def describe(self) -> str:
        """Return the protocol in words."""
        groups, units = self.groups, "molecules" if self.task.has_molecules else "distinct rows"
        how = "as given" if self.has_given_folds else f"by the {self.split} split"
        how += f", repeated {self.repeats} times with new seeds" if self.repeats > 1 else ""
        straddling = (pd.Series(self.fold_of_row()).groupby(groups).nunique() > 1).sum()
        leak = f"{straddling:,} {units} lie in several folds, which flatters the scores."
        return (
            f"{len(groups):,} rows of {groups.max() + 1:,} {units}, in {self.n_folds} folds {how}. "
            f"{leak if straddling else 'None lies in two folds.'} Scaling, early stopping, any "
            "search, and a quantum model's reduction of the features to its qubits happen inside "
            "the training fold."
        )

    def _repeat(
        self, recipes: dict[str, Recipe], repeat: int, train_size: int | None
    ) -> list[pd.DataFrame]:
        entries = [self.entry(label, recipe, repeat) for label, recipe in recipes.items()]
        targets, groups, fold_of_row = self.task.targets, self.groups, self.fold_of_row(repeat)
        values = self.task.table[list(targets)].to_numpy(float)
        known = [np.flatnonzero(~np.isnan(column)) for column in values.T]
        folds = [self._folds(fold_of_row[rows], groups[rows], train_size) for rows in known]
        options: dict[str, Any] = {"checkpoint_dir": self.checkpoints, "with_details": True}
        parts = []
        if together := [entry for entry in entries if learns_together(entry.estimator)]:
            whole = self._folds(fold_of_row, groups, train_size)
            found = cross_validate(together, values, whole, groups, **options)
            parts.append(found.assign(target=np.array(targets)[found.pop("output")]))
        if apart := [entry for entry in entries if not learns_together(entry.estimator)]:
            for target, y, rows, own in zip(targets, values.T, known, folds, strict=True):
                chosen = [entry._replace(X=entry.X[rows]) for entry in apart]
                found = cross_validate(chosen, y[rows], own, groups[rows], **options)
                parts.append(found.assign(row=rows[found["row"]], target=target))
        return parts

    def _folds(self, fold_of_row: NDArray, groups: NDArray, train_size: int | None) -> list[Fold]:
        folds = make_folds(fold_of_row)
        fewest = min(len(np.unique(groups[fold.train])) for fold in folds)
        if len(folds) < 2 or fewest < _MIN_TRAINING_MOLECULES:
            raise InputError(
                "Each target needs two folds or more, and three molecules to train on."
            )
        if train_size is None:
            return folds
        if train_size not in range(_MIN_TRAINING_MOLECULES, fewest + 1):
            raise InputError(f"train_size must be a whole number from 3 to {fewest} here.")
        # A smaller training set lies within each larger one.
        ranks = np.random.default_rng(self.seed).permutation(groups.max() + 1)[groups]
        return [
            fold._replace(train=fold.train[own <= np.unique(own)[int(train_size) - 1]])
            for fold in folds
            for own in [ranks[fold.train]]
        ]
