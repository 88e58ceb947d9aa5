"""A screen's criteria, and the ranking that they give."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.errors import InputError, check_choice

DEFAULT_FILE = Path(__file__).with_name("criteria.toml")
EXACT = ("capacity_mol_per_mol", "capacity_mol_per_kg", "molar_mass", "nitrosamine_risk")
_ROWS_PER_PASS = 256


@dataclass(frozen=True)
class Criterion:
    """A window for one quantity. `goal` says which way is better on the Pareto front, if any."""

    quantity: str
    min: float = -math.inf
    max: float = math.inf
    weight: float = 1.0
    goal: str = "none"

    def chance(self, table: pd.DataFrame) -> NDArray[np.float64]:
        """Return the probability that each row lies in the window; 0 where it has no value.

        The error is taken to follow the Laplace law whose 90% interval is the predicted one.
        """
        values = self.values(table)
        if self.quantity in EXACT:
            return ((values >= self.min) & (values <= self.max)).astype(float)
        scale = (table[f"{self.quantity}_upper"].to_numpy(float) - values) / math.log(10)
        z = (np.array([[self.min], [self.max]]) - values) / scale
        tail = np.exp(-np.abs(z)) / 2
        below = np.where(z < 0, tail, 1 - tail)
        return np.nan_to_num(below[1] - below[0])

    def values(self, table: pd.DataFrame) -> NDArray[np.float64]:
        """Return the quantity's column."""
        name = self.quantity if self.quantity in EXACT else f"{self.quantity}_pred"
        return table[name].to_numpy(float, na_value=np.nan)


def read_criteria(source: str | Path | Mapping | None, predicted: Sequence[str]) -> list[Criterion]:
    """Return the criteria in a TOML file, or in a mapping of the same form; by default, ours.

    Each is for one of the `predicted` quantities, or one of `EXACT`.
    """
    if not isinstance(source, Mapping):
        path = Path(source or DEFAULT_FILE)
        try:
            source = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the criteria in {path}: {error}") from error
    for quantity in source:
        check_choice("quantity", quantity, (*predicted, *EXACT))
    criteria = [_criterion(quantity, settings) for quantity, settings in source.items()]
    if not sum(criterion.weight for criterion in criteria):
        raise InputError("The criteria need at least one with a weight above 0.")
    return criteria


def rank(table: pd.DataFrame, criteria: list[Criterion]) -> pd.DataFrame:
    """Return `rank`, `score`, `pareto` and each criterion's chance. Rows with errors get none.

    The score is the weighted geometric mean of the chances, so one sure miss makes it 0.
    """
    chances = np.column_stack([criterion.chance(table) for criterion in criteria])
    weights = np.array([criterion.weight for criterion in criteria])
    usable = (table["error"] == "").to_numpy()
    chances[~usable] = np.nan
    score = pd.Series((chances ** (weights / weights.sum())).prod(axis=1), table.index)
    costs = [
        criterion.values(table) * (-1 if criterion.goal == "high" else 1)
        for criterion in criteria
        if criterion.goal != "none"
    ]
    eligible = usable & (score > 0).to_numpy() & ~np.isnan(costs).any(axis=0)
    front = np.zeros(len(table), dtype=bool)
    if costs:
        front[eligible] = pareto_front(np.column_stack(costs)[eligible].round(4))
    ranks = score.round(6).rank(method="first", ascending=False).astype("Int64")
    each = {f"{c.quantity}_chance": column for c, column in zip(criteria, chances.T, strict=True)}
    return pd.DataFrame({"rank": ranks, "score": score, "pareto": front} | each)


def pareto_front(costs: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the rows that no other row beats in one column while matching it in the rest."""
    order, front = np.lexsort(costs.T), np.zeros(len(costs), dtype=bool)
    for at in range(0, len(order), _ROWS_PER_PASS):  # only an earlier row can beat a row
        block = order[at : at + _ROWS_PER_PASS]
        rivals, these = np.vstack([costs[front], costs[block]])[:, None], costs[block]
        front[block] = ~((rivals <= these).all(axis=2) & (rivals < these).any(axis=2)).any(axis=0)
    return front


def _criterion(quantity: str, settings: object) -> Criterion:
    if not isinstance(settings, Mapping):
        raise InputError(f"The criterion {quantity} must be a table: write [{quantity}].")
    for name, value in settings.items():
        check_choice(f"setting of {quantity}", name, ("min", "max", "weight", "goal"))
        if name == "goal":
            check_choice("goal", str(value), ("high", "low", "none"))
        elif not isinstance(value, int | float) or math.isnan(value):
            raise InputError(f"{quantity}: {name} must be a number, not {value!r}.")
    criterion = Criterion(quantity, **settings)
    if criterion.min > criterion.max or not 0 <= criterion.weight < math.inf:
        raise InputError(f"{quantity}: min must not exceed max, and the weight must be 0 or more.")
    return criterion
