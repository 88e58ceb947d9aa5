"""What to learn: checked rows of molecules or bonds, their conditions, and their targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from qmolprop.datasets.curation import Curated
from qmolprop.datasets.registry import DATASETS, load_dataset
from qmolprop.errors import InputError
from qmolprop.models.catalog import Recipe
from qmolprop.tables import columns
from qmolprop.tables.columns import TEMPERATURE
from qmolprop.tables.reading import read_table
from qmolprop.tables.rows import check_rows

_MAX_LISTED_ROWS = 200
_RESERVED = ("smiles", "bond_index", "bond_type", "error", "skeleton", "given_fold", "taken_as")


@dataclass(frozen=True)
class Task:
    """`table` has `smiles`, the descriptors and the targets; for bonds, `bond_index` too."""

    name: str
    table: pd.DataFrame
    targets: tuple[str, ...]
    descriptors: tuple[str, ...]
    curation: pd.DataFrame

    @property
    def of_bonds(self) -> bool:
        return "bond_index" in self.table

    @property
    def fixed_temperature_K(self) -> float | None:
        """The temperature of all rows, if the table gives one and it is no descriptor."""
        if TEMPERATURE in self.descriptors + self.targets or TEMPERATURE not in self.table:
            return None
        return (
            float(self.table[TEMPERATURE].iloc[0])
            if self.table[TEMPERATURE].nunique() == 1
            else None
        )

    def check_unseen(self, recipes: Sequence[Recipe]) -> None:
        """Raise `InputError` if a recipe would be scored on labels that it starts out knowing."""
        if self.name == "bde" and any(recipe.knows_bond_table for recipe in recipes):
            raise InputError(
                "That starts from the shipped bond model, which was trained on this data set, so "
                "no error measured on it would be honest. Use bondnet from scratch."
            )

    def sample(self, n_molecules: int | None, seed: int) -> Self:
        """Return the task with all rows of at most that many molecules."""
        molecules = self.table["smiles"].unique()
        if n_molecules is None or n_molecules >= len(molecules):
            return self
        chosen = np.random.default_rng(seed).choice(
            np.asarray(molecules), n_molecules, replace=False
        )
        table = self.table[self.table["smiles"].isin(chosen)].reset_index(drop=True)
        step = pd.DataFrame({"step": ["sampled"], "rows": [len(table)]})
        return replace(
            self, table=table, curation=pd.concat([self.curation, step], ignore_index=True)
        )


def dataset_task(
    name: str, targets: Sequence[str] = (), descriptors: Sequence[str] | None = None
) -> Task:
    """Return a public data set's task."""
    curated = load_dataset(name)
    table = curated.table

    def numeric(column: str) -> str:
        return columns.require_column(table.select_dtypes("number"), column)

    chosen = (
        _varying_temperature(table) if descriptors is None else tuple(map(numeric, descriptors))
    )
    return Task(
        name,
        table,
        tuple(map(numeric, targets or [DATASETS[name].target])),
        chosen,
        curated.summary(),
    )


def table_task(
    source: str | Path | pd.DataFrame,
    targets: Sequence[str],
    descriptors: Sequence[str] | None = None,
    *,
    smiles_column: str | None = None,
    folds_column: str | None = None,
    baseline: str | None = None,
    skip_invalid: bool = False,
) -> Task:
    """Return the task of a user's file or table, or raise `InputError` listing its unusable rows.

    With no `descriptors` given, a `temperature_K` column that varies is one. The `baseline`
    column, for delta learning, becomes the last descriptor.
    """
    in_memory = isinstance(source, pd.DataFrame)
    given = (
        source.reset_index(drop=True)
        if isinstance(source, pd.DataFrame)
        else read_table(source, smiles_column)
    )
    targets = [targets] if isinstance(targets, str) else targets
    if not targets:
        raise InputError(
            f"Name the --target-columns. The columns are: {', '.join(map(str, given))}."
        )
    for name in (*targets, *(descriptors or ())):
        columns.require_column(given, name)
    targets = tuple(dict.fromkeys(targets))
    named = descriptors is not None
    if descriptors is None:
        found = columns.find_column(given, TEMPERATURE)
        is_input = found and not any(map(columns.is_temperature, targets))
        descriptors = [TEMPERATURE] if is_input and (given[found].fillna("") != "").any() else []
    descriptors = tuple(TEMPERATURE if columns.is_temperature(d) else d for d in descriptors)
    last = () if baseline is None else (baseline,)
    descriptors = tuple(name for name in descriptors if name not in last)
    used = [columns.plain_name(name) for name in (*targets, *descriptors, *last)]
    if len(set(used)) < len(used) or set(used) & set(map(columns.plain_name, _RESERVED)):
        raise InputError(
            "Targets and descriptors must all differ, "
            f"and none may be called {', '.join(_RESERVED)}."
        )

    of_bonds = columns.find_column(given, "bond_index") is not None
    rows = check_rows(given, smiles_column, descriptors + last, targets=targets, bond_task=of_bonds)
    if folds_column is not None:
        rows["given_fold"] = _fold_labels(given[columns.require_column(given, folds_column)])
        rows.loc[rows["given_fold"].isna(), "error"] = f"{folds_column} is missing"
    problems = rows["error"][rows["error"] != ""]
    if len(problems) and not skip_invalid:
        raise InputError(_listing(problems, "row" if in_memory else "line"))
    curated = Curated(rows.drop(columns="error"))
    curated.drop(rows["error"] != "", "unusable")
    curated.drop(curated.table[list(targets)].isna().all(axis=1), "no target value")
    for target in targets:
        if curated.table[target].isna().all():
            raise InputError(f"No usable row has a value for {target}.")
    name = "table" if in_memory else Path(str(source)).name
    inputs = descriptors if named or not descriptors else _varying_temperature(curated.table)
    return Task(name, curated.table, targets, inputs + last, curated.summary())


def _varying_temperature(table: pd.DataFrame) -> tuple[str, ...]:
    return (TEMPERATURE,) if TEMPERATURE in table and table[TEMPERATURE].nunique() > 1 else ()


def _fold_labels(column: pd.Series) -> pd.Series:
    numbers, unreadable = columns.to_numbers(column)
    if (unreadable == "").all():
        return numbers.convert_dtypes()
    is_label = numbers.notna() | (unreadable != "")
    return column.astype(str).str.strip().str.casefold().where(is_label)


def _listing(problems: pd.Series, unit: str) -> str:
    """List every unusable row, those with one reason together."""
    by_reason = problems.groupby(problems, sort=False).groups
    lines = [
        f"  {unit} {', '.join(map(str, places))}: {reason}" for reason, places in by_reason.items()
    ]
    if len(lines) > _MAX_LISTED_ROWS:
        lines[_MAX_LISTED_ROWS:] = [f"  and {len(lines) - _MAX_LISTED_ROWS} more"]
    head = f"{len(problems)} rows cannot be used. Mend them, or leave them out with --skip-invalid."
    return "\n".join([head, *lines])
