"""Numbers as people write them."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

_MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
_COMMA_GROUPS, _POINT_GROUPS = _GROUPED % ",", _GROUPED % r"\."  # 1,234 and 1.234
_ENGLISH, _CONTINENTAL = _COMMA_GROUPS + r"\.\d+", _POINT_GROUPS + r",\d+"  # 1,234.5 and 1.234,5
_DECIMAL_COMMA = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_THOUSANDS_SPACE = "(?<=\\d)[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}](?=\\d{3})"


class NumberStyle(NamedTuple):
    """What a column's cells show beyond doubt. It settles those like "1,234" that do not."""

    decimal_commas: bool = False
    comma_groups: bool = False
    point_groups: bool = False

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if pd.api.types.is_numeric_dtype(column):
            return cls()
        text = _tidy(column)
        matches = text.str.fullmatch
        continental = matches(_CONTINENTAL).any()
        decimal_commas = continental or (matches(_DECIMAL_COMMA) & ~matches(_COMMA_GROUPS)).any()
        return cls(bool(decimal_commas), bool(matches(_ENGLISH).any()), bool(continental))

    def merged(self, other: NumberStyle) -> Self:
        """Return the style of two pieces of one column."""
        return type(self)(*(mine or theirs for mine, theirs in zip(self, other, strict=True)))


def to_numbers(column: pd.Series, style: NumberStyle | None = None) -> tuple[pd.Series, pd.Series]:
    """Return the column's values (NaN if missing or unreadable), and each unreadable one's reason.

    For a piece of a longer column, give the `style` of the whole.
    """
    if pd.api.types.is_numeric_dtype(column):
        values = column.astype(float)
        missing, ambiguous = values.isna(), pd.Series(False, column.index)
    else:
        style, text = style or NumberStyle.of(column), _tidy(column)
        missing = text.str.lower().isin(_MISSING)
        english, continental = text.str.fullmatch(_ENGLISH), text.str.fullmatch(_CONTINENTAL)
        if style.decimal_commas:
            grouped, is_settled = text.str.fullmatch(_POINT_GROUPS), style.point_groups
            continental |= grouped
        else:
            grouped, is_settled = text.str.fullmatch(_COMMA_GROUPS), style.comma_groups
            english |= grouped
        ambiguous = grouped & (not is_settled)
        text = text.mask(english, text.str.replace(",", ""))
        text = text.mask(continental, text.str.replace(".", ""))
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    unreadable = ambiguous | ~(missing | (values.abs() < np.finfo(np.float32).max))
    reasons = pd.Series("", column.index, dtype=object)
    reasons[unreadable] = [
        f"{column.name} {cell!r} is ambiguous: write it with a decimal point and no thousands mark"
        if is_ambiguous
        else f"{column.name} {cell!r} is not a number"
        for cell, is_ambiguous in zip(column[unreadable], ambiguous[unreadable], strict=True)
    ]
    return values.mask(unreadable), reasons


def as_text(column: pd.Series) -> pd.Series:
    """Return the cells as stripped text, with "" for a missing one."""
    return column.astype(object).fillna("").astype(str).str.strip()


def _tidy(column: pd.Series) -> pd.Series:
    text = as_text(column).str.replace("\N{MINUS SIGN}", "-")
    return text.str.replace(_THOUSANDS_SPACE, "", regex=True)
