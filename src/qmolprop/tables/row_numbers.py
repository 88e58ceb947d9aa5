"""The numbers that a job needs from each row: conditions, descriptors and targets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.tables import columns
from qmolprop.tables.conditions import CONDITIONS, Condition
from qmolprop.tables.number_columns import (
    ConditionColumn,
    NumberColumn,
    Problems,
    clear_columns,
    read_condition,
)
from qmolprop.tables.rows import Rows
from qmolprop.tables.sources import TableSource

_SURVEY_ROWS = 20_000


class RowNumbers:
    """The numeric part of a `RowPipeline`. It surveys `source` once, and then reads any piece.

    Each row needs a value in the `required` columns. No column in `besides` is a condition.
    """

    def __init__(
        self,
        source: TableSource,
        required: Sequence[str],
        optional: Sequence[str] = (),
        conditions: Sequence[Condition] = (),
        fallbacks: Mapping[str, float] | None = None,
        besides: Sequence[str] = (),
    ) -> None:
        header = source.header
        self.required, self.conditions, self.fallbacks = required, conditions, fallbacks or {}
        self.number_columns = {
            name: NumberColumn(columns.require_column(header, name))
            for name in (*required, *optional)
        }
        taken = {*besides, *(c.heading for c in self.number_columns.values())}
        self.condition_columns = {
            condition.name: [
                ConditionColumn(columns.require_column(header, heading), condition)
                for heading in header.columns
                if heading not in taken and condition.is_meant_by(heading)
            ]
            for condition in (CONDITIONS | {c.name: c for c in conditions}).values()
        }
        self._survey(source)

    def read(
        self, chunk: pd.DataFrame
    ) -> tuple[dict[str, NDArray[np.float64]], Problems, list[tuple[str, ...]]]:
        """Return the values by name, each row's first problem, and its notes."""
        numbers, problems = {}, np.full(len(chunk), "", dtype=object)
        notes: list[tuple[str, ...]] = [self._unused_conditions()] * len(chunk)

        def add(name: str, values: NDArray, reasons: Problems, is_required: bool) -> None:
            numbers[name] = values
            if is_required:
                reasons = np.where(
                    np.isnan(values) & (reasons == ""), f"{name} is missing", reasons
                )
            np.copyto(problems, reasons, where=problems == "")

        for condition in self.conditions:
            found, fallback = (
                self.condition_columns[condition.name],
                self.fallbacks.get(condition.name),
            )
            values, reasons = np.full(len(chunk), np.nan), np.full(len(chunk), "", dtype=object)
            if found:
                values, reasons = read_condition(found, chunk)
            if fallback is not None:
                is_blank = np.isnan(values) & (reasons == "")
                values[is_blank] = fallback
                note = f"no {condition.quantity} given: {fallback:g} {condition.unit} taken"
                for position in np.flatnonzero(is_blank) if found else ():
                    notes[position] += (note,)
            add(condition.name, values, reasons, is_required=True)
        for name, column in self.number_columns.items():
            add(name, *column.read(chunk), is_required=name in self.required)
        return numbers, problems, notes

    def given_values(self, condition: Condition, chunk: pd.DataFrame) -> NDArray[np.float64]:
        """Return the table's own values of a condition in use: NaN where it has no sound one."""
        found = self.condition_columns[condition.name]
        return read_condition(found, chunk)[0] if found else np.full(len(chunk), np.nan)

    def condition_values(self, rows: Rows) -> dict[str, NDArray[np.float64]]:
        """Return each condition that was used, unless the table has a column of that name."""
        return {
            c.name: rows.numbers[c.name]
            for c in self.conditions
            if not any(
                c.is_own_heading(column.heading) for column in self.condition_columns[c.name]
            )
        }

    def _survey(self, source: TableSource) -> None:
        used = {c.name: self.condition_columns[c.name] for c in self.conditions}
        surveyed: list[NumberColumn | ConditionColumn] = [*self.number_columns.values()]
        surveyed += [column for found in used.values() for column in found]
        for chunk in source.chunks(_SURVEY_ROWS) if surveyed else ():
            for column in surveyed:
                column.survey(chunk)
        self.condition_columns |= {name: clear_columns(found) for name, found in used.items()}

    def _unused_conditions(self) -> tuple[str, ...]:
        used = {condition.name for condition in self.conditions}
        return tuple(
            f"{column.heading} is not used as a {column.condition.quantity}"
            for name, found in self.condition_columns.items()
            for column in found
            if name not in used
        )
