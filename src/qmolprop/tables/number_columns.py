"""A table's numeric columns. How to read each is settled on the whole table, before any piece.

So a row's result does not depend on the order of the rows, or on where the pieces are cut.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.tables.conditions import Condition, Unit, split_off_units
from qmolprop.tables.numbers import NumberStyle, as_text, to_numbers

Problems = NDArray[np.object_]  # (rows,): why each cannot be used, or ""

_SAME_VALUE = 0.51  # 25 C beside 298 K


@dataclass
class NumberColumn:
    """A column of plain numbers."""

    heading: str
    style: NumberStyle = field(default_factory=NumberStyle)

    def survey(self, chunk: pd.DataFrame) -> None:
        """Take note of one more piece of the table."""
        self.style = self.style.merged(NumberStyle.of(chunk[self.heading]))

    def read(self, chunk: pd.DataFrame) -> tuple[NDArray[np.float64], Problems]:
        """Return the values, NaN where there is none, and the problems."""
        values, reasons = to_numbers(chunk[self.heading].reset_index(drop=True), self.style)
        return values.to_numpy(copy=True), reasons.to_numpy(copy=True)


class ConditionColumn:
    """A column of a condition, in the unit that its heading or its cells give."""

    def __init__(self, heading: str, condition: Condition) -> None:
        self.heading, self.condition = heading, condition
        self.unit, self.style = condition.unit_of_heading(heading), NumberStyle()
        self.n_numbers = 0
        self.n_bare, self.n_too_low = 0, 0  # numbers with no unit of their own

    @property
    def is_unclear(self) -> bool:
        """Whether it holds numbers of which neither the heading nor the cell gives the unit."""
        return self.unit is None and self.n_bare > 0

    def survey(self, chunk: pd.DataFrame) -> None:
        """Take note of one more piece of the table."""
        numbers, units = self._split(chunk)
        self.style = self.style.merged(NumberStyle.of(numbers))
        values = to_numbers(numbers, NumberStyle(comma_groups=True))[0]
        bare = values[units == ""].dropna()
        self.n_numbers += values.count()
        self.n_bare += len(bare)
        self.n_too_low += int((bare < self.condition.lowest).sum())

    def read(self, chunk: pd.DataFrame) -> tuple[NDArray[np.float64], Problems]:
        """Return the values in the condition's own unit, NaN where there is none, and problems."""
        condition, (numbers, units) = self.condition, self._split(chunk)
        values, problems = (part.to_numpy(copy=True) for part in to_numbers(numbers, self.style))
        for text in np.unique(units):
            rows, unit = units == text, condition.find_unit(text) if text else self.unit
            if unit is not None:
                values[rows] = (values[rows] * unit.scale + unit.offset).round(9)
            elif text:
                problems[rows] = f"{self.heading} has the unknown unit {text!r}"
        lowest, highest = (f"{x:g} {condition.unit}" for x in (condition.lowest, condition.highest))
        problems[values > condition.highest] = f"{self.heading} is over the limit of {highest}"
        problems[values < condition.lowest] = f"{self.heading} is under the limit of {lowest}"
        if self.unit == Unit():
            suspect, how = values < condition.lowest, "under"
            if self.n_too_low > self.n_bare / 2:  # then its 160 is Celsius too
                suspect, how = ~np.isnan(values), "mostly under"
            problems[suspect & (units == "")] = (
                f"{self.heading} is {how} {condition.lowest:g}: {condition.likely_mistake}"
            )
        return np.where(problems == "", values, np.nan), problems

    def _split(self, chunk: pd.DataFrame) -> tuple[pd.Series, NDArray[np.str_]]:
        cells = chunk[self.heading].reset_index(drop=True)
        if pd.api.types.is_numeric_dtype(cells):
            return cells, np.full(len(cells), "")
        parts = split_off_units(as_text(cells))
        return parts["number"].rename(self.heading), parts["unit"].to_numpy(str)


def clear_columns(columns: list[ConditionColumn]) -> list[ConditionColumn]:
    """Return the surveyed columns of one condition that can be read, or raise if none can."""
    clear = [column for column in columns if column.unit is not None]
    if not clear and (unclear := [column for column in columns if column.is_unclear]):
        heading, condition = unclear[0].heading, unclear[0].condition
        raise InputError(
            f"The column {heading!r} looks like a {condition.quantity}, but its meaning or unit is "
            f"unclear. Call it {condition.name}, or {condition.quantity} with another unit in "
            "brackets. If it is something else, give it another name."
        )
    return clear or [column for column in columns if column.n_numbers]


def read_condition(
    columns: list[ConditionColumn], chunk: pd.DataFrame
) -> tuple[NDArray[np.float64], Problems]:
    """Return each row's value from whichever column has one. Where several do, they must agree."""
    first, *others = columns
    values, problems = first.read(chunk)
    for other in others:
        more, more_problems = other.read(chunk)
        problems = np.where(problems == "", more_problems, problems)
        problems[np.abs(more - values) > _SAME_VALUE] = (
            f"{first.heading} and {other.heading} disagree"
        )
        values = np.where(np.isnan(values), more, values)
    return values, problems
