"""What to learn: checked rows of molecules or bonds, their conditions, and their targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from qmolprop import progress
from qmolprop.chem.molecules import skeleton
from qmolprop.chem.standardise import AS_NUMBERED, WHOLE_COMPOUND, standardise
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.registry import DATASETS, curated_dataset
from qmolprop.errors import InputError
from qmolprop.models.scaling import distinct_rows
from qmolprop.tables import columns
from qmolprop.tables.conditions import CONDITIONS, Condition
from qmolprop.tables.numbers import as_text, to_numbers
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.row_numbers import RowNumbers
from qmolprop.tables.sources import TableFile, TableInMemory

NO_MOLECULES = "none"
_ROWS_PER_PASS = 5000  # RDKit molecules are large, so not all are held at once
_MAX_LISTED_ROWS = 200
_RESERVED = ("smiles", "bond_index", "bond_type", "error", "skeleton", "given_fold", "taken_as")


@dataclass(frozen=True)
class Task:
    """`table` has the descriptors, the targets, any `smiles`, and for bonds a `bond_index`."""

    name: str
    table: pd.DataFrame
    targets: tuple[str, ...]
    descriptors: tuple[str, ...]
    curation: pd.DataFrame
    path: Path | None = None
    readings: tuple[str, ...] = ()  # what each name or changed form was taken for

    @property
    def of_bonds(self) -> bool:
        return "bond_index" in self.table

    @property
    def has_molecules(self) -> bool:
        return "smiles" in self.table

    @property
    def standardisation(self) -> str:
        """The rule that the table's molecules follow."""
        return AS_NUMBERED if self.of_bonds else WHOLE_COMPOUND

    @property
    def fixed_conditions(self) -> dict[str, float]:
        """The conditions that all rows share, and that are no descriptors."""
        return {
            name: float(self.table[name].iloc[0])
            for name in CONDITIONS
            if name in self.table
            and name not in self.descriptors + self.targets
            and self.table[name].nunique() == 1
        }

    def sample(self, n_molecules: int | None, seed: int) -> Self:
        """Return the task with all rows of at most that many molecules."""
        identities = self.table["smiles" if self.has_molecules else "skeleton"]
        molecules = identities.unique()
        if n_molecules is None or n_molecules >= len(molecules):
            return self
        chosen = np.random.default_rng(seed).choice(
            np.asarray(molecules), n_molecules, replace=False
        )
        table = self.table[identities.isin(chosen)].reset_index(drop=True)
        step = pd.DataFrame({"step": ["sampled"], "rows": [len(table)]})
        return replace(
            self, table=table, curation=pd.concat([self.curation, step], ignore_index=True)
        )


def dataset_task(
    name: str, targets: Sequence[str] = (), descriptors: Sequence[str] | None = None
) -> Task:
    """Return a public data set's task. `descriptors` are as in `table_task`."""
    curated = curated_dataset(name)
    table, numeric = curated.table, curated.table.select_dtypes("number")
    if "bond_index" not in table:
        charged = table["smiles"][table["smiles"].str.contains("+", regex=False)].unique()
        standard = {smiles: standardise(smiles, WHOLE_COMPOUND).smiles for smiles in charged}
        table = table.assign(smiles=[standard.get(smiles, smiles) for smiles in table["smiles"]])
    wanted, named = (
        tuple(columns.require_column(numeric, n) for n in columns.split_names(numeric, names))
        for names in (targets or [DATASETS[name].target], descriptors or ())
    )
    is_none = descriptors is not None and not descriptors
    inputs = () if is_none else _with_varying_conditions(table.drop(columns=list(wanted)), named)
    return Task(name, table, wanted, inputs, curated.summary())


def table_task(
    source: str | Path | pd.DataFrame,
    targets: str | Sequence[str] | None,
    descriptors: Sequence[str] | None = None,
    *,
    smiles_column: str | None = None,
    folds_column: str | None = None,
    baseline: str | None = None,
    skip_invalid: bool = False,
) -> Task:
    """Return the task of a user's file or table, or raise `InputError` listing its unusable rows.

    A temperature that varies is an input beside any `descriptors`, unless those are an empty list.
    The `baseline` column, for delta learning, becomes the last descriptor. Rows that are only to be
    featurised have None for `targets`. A table of descriptors alone has `NO_MOLECULES` for its
    `smiles_column`.
    """
    has_molecules = smiles_column != NO_MOLECULES
    names = [targets] if isinstance(targets, str) else targets or ()
    if not has_molecules and not (descriptors and names):
        raise InputError("With no molecules, name the --target-columns and --descriptors-columns.")
    if isinstance(source, pd.DataFrame):
        path, given = None, source.reset_index(drop=True)
    else:
        # With no molecules, the header is the line that names the first target.
        in_header = smiles_column if has_molecules else ",".join(names).split(",")[0]
        path, given = Path(source), TableFile(source, in_header).whole()
    wanted = _named_columns(given, names)
    if not wanted and targets is not None:
        raise InputError(
            f"Name the --target-columns. The columns are: {', '.join(map(str, given))}."
        )
    last = () if baseline is None else (baseline,)
    named = tuple(_own_name(n) for n in _named_columns(given, descriptors or ()) if n not in last)
    _check_names_differ((*wanted, *named, *last))
    plain = [name for name in (*named, *last) if name not in CONDITIONS]
    is_none = descriptors is not None and not descriptors
    conditions = [] if is_none else _conditions_in(given, besides=[*wanted, *plain])
    if has_molecules:
        of_bonds = columns.find_column(given, "bond_index")
        pipeline = RowPipeline(
            TableInMemory(given),
            smiles_column,
            AS_NUMBERED if of_bonds else WHOLE_COMPOUND,
            conditions=conditions,
            descriptors=plain,
            targets=wanted,
            bonds="given" if of_bonds else None,
        )
        rows, readings = _prepare(pipeline, given)
    else:
        numbers, errors, _ = RowNumbers(TableInMemory(given), plain, wanted, conditions).read(given)
        rows, readings = pd.DataFrame(numbers, given.index), ()
        # Rows that differ only in a condition are one compound.
        compounds = rows[plain or list(named)].fillna(0).to_numpy()
        rows = rows.assign(skeleton=distinct_rows(compounds)[1], error=errors)
    if folds_column is not None:
        rows["given_fold"] = _fold_labels(given[columns.require_column(given, folds_column)])
        rows.loc[rows["given_fold"].isna(), "error"] = f"{folds_column} is missing"
    problems = rows["error"][rows["error"] != ""]
    if len(problems) and not skip_invalid:
        raise InputError(_listing(problems, "line" if path else "row"))
    curated = Curated(rows.drop(columns="error"))
    curated.drop(rows["error"] != "", "unusable")
    if wanted:
        curated.drop(curated.table[list(wanted)].isna().all(axis=1), "no target value")
    for target in wanted:
        if curated.table[target].isna().all():
            raise InputError(f"No usable row has a value for {target}.")
    inputs = _with_varying_conditions(curated.table.drop(columns=list(wanted)), named)
    name = path.name if path else "table"
    return Task(name, curated.table, wanted, inputs + last, curated.summary(), path, readings)


def matrix_task(X: ArrayLike, y: ArrayLike) -> Task:
    """Return the task of a plain matrix. Its equal rows count as one molecule."""
    try:
        matrix, values = check_X_y(X, y, dtype=np.float32, y_numeric=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"A plain matrix needs numbers, and one value a row: {error}") from error
    table = pd.DataFrame(matrix).add_prefix("x")
    descriptors = tuple(table)
    table = table.assign(y=values.astype(float), skeleton=distinct_rows(matrix)[1])
    return Task("a matrix", table, ("y",), descriptors, Curated(table).summary())


def _named_columns(table: pd.DataFrame, values: Sequence[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(columns.split_names(table, values)))
    for name in names:
        columns.require_column(table, name)
    return names


def _own_name(heading: str) -> str:
    """Return a condition's name in the spelling that models store, and any other as it is."""
    for condition in CONDITIONS.values():
        if condition.is_meant_by(heading) and condition.unit_of_heading(heading):
            return condition.name
    return heading


def _check_names_differ(names: Sequence[str]) -> None:
    used = [columns.plain_name(name) for name in names]
    if len(set(used)) < len(used) or set(used) & set(map(columns.plain_name, _RESERVED)):
        raise InputError(
            "Targets and descriptors must all differ, "
            f"and none may be called {', '.join(_RESERVED)}."
        )


def _conditions_in(table: pd.DataFrame, besides: Sequence[str]) -> list[Condition]:
    """Return the conditions that have values in any other column than these."""
    taken = set(map(columns.plain_name, besides))
    return [
        condition
        for condition in CONDITIONS.values()
        if columns.plain_name(condition.name) not in taken
        and any(
            columns.plain_name(heading) not in taken
            and condition.is_meant_by(heading)
            and as_text(cells).str.match(r"\W?\d").any()
            for heading, cells in table.items()
        )
    ]


def _prepare(pipeline: RowPipeline, given: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the checked rows with their `error`, and how any molecule was read."""
    parts, readings = [], {}
    chunks = list(TableInMemory(given).chunks(_ROWS_PER_PASS))
    for rows in map(pipeline, progress.track(chunks, "Checking rows")):
        keys = np.array([*(skeleton(molecule.mol) for molecule in rows.molecules), ""], object)
        table = rows.table(pipeline.reads_bond_index)
        parts.append(table.assign(skeleton=keys[rows.molecule_numbers], error=rows.errors))
        for row in rows.lines:
            remark = row.name or "; ".join(filter(None, row.molecule_notes))
            if row.molecule and remark and (row.molecule.note or row.cell != row.molecule.smiles):
                readings[row.cell] = f"{row.cell}: {remark}" + (
                    "" if row.molecule.note else f", {row.molecule.smiles}"
                )
    return pd.concat(parts).set_axis(given.index), tuple(readings.values())


def _with_varying_conditions(table: pd.DataFrame, named: tuple[str, ...]) -> tuple[str, ...]:
    varying = [name for name in CONDITIONS if name in table and table[name].nunique() > 1]
    return tuple(dict.fromkeys((*named, *varying)))


def _fold_labels(column: pd.Series) -> pd.Series:
    numbers, unreadable = to_numbers(column)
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
    head = (
        f"{len(problems)} rows cannot be used. Mend them, or leave them out (--skip-invalid does)."
    )
    return "\n".join([head, *lines])
