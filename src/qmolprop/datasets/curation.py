"""A table that remembers which rows were dropped from it, and why."""

from dataclasses import dataclass, field

import pandas as pd
from numpy.typing import ArrayLike

_FAR_OUT = 3.0  # Tukey's outer fence, in interquartile ranges


@dataclass
class Curated:
    """The rows that are left, and a count of the others by reason."""

    table: pd.DataFrame
    dropped: dict[str, int] = field(default_factory=dict)

    def drop(self, rows: ArrayLike, reason: str) -> None:
        """Remove the rows that the mask marks."""
        kept = self.table[~pd.Series(rows, index=self.table.index, dtype=bool)]
        if count := len(self.table) - len(kept):
            self.dropped[reason] = self.dropped.get(reason, 0) + count
        self.table = kept.reset_index(drop=True)

    def drop_problems(self, column: str = "problem") -> None:
        """Remove the rows whose `column` holds a reason, then the column."""
        for reason in self.table[column].unique():
            if reason:
                self.drop(self.table[column] == reason, reason)
        self.table = self.table.drop(columns=column)

    def summary(self) -> pd.DataFrame:
        """Return the rows read, dropped for each reason, and kept."""
        read = len(self.table) + sum(self.dropped.values())
        steps = {f"dropped: {reason}": count for reason, count in self.dropped.items()}
        counts = {"read": read, **steps, "kept": len(self.table)}
        return pd.DataFrame({"step": list(counts), "rows": list(counts.values())})


def outliers(values: pd.Series, classes: pd.Series) -> pd.Series:
    """Mark values far outside their class's quartiles. Trim training rows only with this."""
    by_class = values.groupby(classes)
    low, high = by_class.transform("quantile", 0.25), by_class.transform("quantile", 0.75)
    return (values < low - _FAR_OUT * (high - low)) | (values > high + _FAR_OUT * (high - low))
