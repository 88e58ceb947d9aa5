"""Values with their intervals and flags, as every model gives them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Estimate:
    """One target's `(rows,)` values, and the half-widths of their 90% intervals.

    `flags` says why a row is out of domain, and is empty text for the others.
    """

    values: NDArray[np.float64]
    half_widths: NDArray[np.float64]
    flags: NDArray[np.object_]

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0), np.empty(0), np.empty(0, dtype=object))

    @property
    def in_domain(self) -> NDArray[np.bool_]:
        return (self.flags == "") & ~np.isnan(self.values)

    def take(self, rows: NDArray[np.int64]) -> Self:
        """Return these rows. Row -1 has no value, and is out of domain."""
        values, half_widths = (np.append(x, np.nan)[rows] for x in (self.values, self.half_widths))
        return type(self)(values, half_widths, np.append(self.flags, "")[rows])

    def spread(self, has_value: NDArray[np.bool_]) -> Self:
        """Return a longer estimate, in which the marked rows are these."""
        return self.take(np.where(has_value, np.cumsum(has_value) - 1, -1))

    def columns(self, target: str) -> dict[str, Any]:
        """Return `X_pred`, `X_lower`, `X_upper` and `X_in_domain`."""
        return {
            f"{target}_pred": self.values,
            f"{target}_lower": self.values - self.half_widths,
            f"{target}_upper": self.values + self.half_widths,
            f"{target}_in_domain": self.in_domain,
        }


Estimates = dict[str, Estimate]  # by target


def first_flags(flags: NDArray[np.object_], *others: ArrayLike) -> NDArray[np.object_]:
    """Return each row's flag, or if it has none the first of the others."""
    for other in others:
        flags = np.where(flags == "", np.asarray(other, dtype=object), flags)
    return flags


def estimate_columns(estimates: Estimates) -> dict[str, Any]:
    """Return the columns of each target in turn."""
    return {
        name: column
        for target, estimate in estimates.items()
        for name, column in estimate.columns(target).items()
    }
