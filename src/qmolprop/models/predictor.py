"""What `qmolprop train` makes: a featuriser and fitted models, from SMILES to a table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qmolprop.features.featurizer import NO_STRUCTURE, Featurizer, failed_rows
from qmolprop.features.graph_rows import graph_rows
from qmolprop.features.graphs import GraphRows
from qmolprop.models.meta.conformal import Conformal
from qmolprop.tables.columns import ROOM_TEMPERATURE_K, TEMPERATURE, as_table, find_column
from qmolprop.tables.rows import check_no_other_temperature, check_rows
from qmolprop.tables.writing import beside, interval_columns
from qmolprop.uncertainty.domain import Domain

if TYPE_CHECKING:
    from qmolprop.models.meta.auto import Auto


@dataclass
class Predictor:
    """One domain for each target, and one model for each or a `joint` one for all.

    A model trained at one temperature holds it in `fixed_temperature_K`, and flags any other.
    """

    featurizer: Featurizer
    models: dict[str, Conformal]
    domains: dict[str, Domain]
    bond_task: bool
    fixed_temperature_K: float | None = None
    joint: "Auto | None" = None

    @property
    def _fits(self) -> list:
        return list(self.models.values()) if self.joint is None else [self.joint]

    @property
    def scores(self) -> pd.DataFrame:
        """Each target's `held_out_mae`, and the `half_width` of its 90% interval."""
        columns = {
            "held_out_mae": np.hstack([fit.held_out_mae_ for fit in self._fits]),
            "half_width": np.hstack([fit.half_width_ for fit in self._fits]),
        }
        return pd.DataFrame(columns, list(self.domains))

    def predict(
        self,
        molecules: str | Iterable[str] | pd.DataFrame,
        *,
        smiles_column: str | None = None,
        temperature_K: float | None = None,
    ) -> pd.DataFrame:
        """Return every input row, in order, with its predictions or the reason in `error`.

        Each target X gets `X_pred`, the 90% interval `X_lower` to `X_upper`, and `X_in_domain`.
        A `temperature_K` column overrides the argument (by default 298.15, or the fixed one).
        """
        given = as_table(molecules)
        table = given.reset_index(drop=True)
        columns = domain_columns(self.featurizer, self.fixed_temperature_K)
        if temperature_K is None:
            if TEMPERATURE in columns:
                check_no_other_temperature(table)
            temperature_K = self.fixed_temperature_K or ROOM_TEMPERATURE_K
        if TEMPERATURE in columns and find_column(table, TEMPERATURE) is None:
            given, table = (part.assign(**{TEMPERATURE: temperature_K}) for part in (given, table))
        rows = check_rows(table, smiles_column, columns, bond_task=self.bond_task, names=True)
        usable = np.flatnonzero(rows["error"] == "")
        values = np.full((len(rows), len(self.domains)), np.nan)
        inside = np.zeros(values.shape, dtype=bool)
        if len(usable):
            graphs = graph_rows(chosen := rows.iloc[usable])
            features = self.featurizer.transform(chosen, graphs)
            conditions, failed = with_columns(graphs, chosen, columns), failed_rows(features)
            rows.loc[usable[failed], "error"] = NO_STRUCTURE
            kept = np.flatnonzero(~failed)
            usable, features, conditions = usable[kept], features[kept], conditions[kept]
        if len(usable):
            values[usable] = np.column_stack([fit.predict(features) for fit in self._fits])
            inside[usable] = np.transpose([d.contains(conditions) for d in self.domains.values()])
        half_widths = self.scores["half_width"].to_numpy()
        results = interval_columns(list(self.domains), values, half_widths, inside)
        results |= {"error": rows["error"], "taken_as": rows["taken_as"]}
        return beside(given, pd.DataFrame(results, index=rows.index))


def domain_columns(featurizer: Featurizer, fixed_temperature_K: float | None) -> tuple[str, ...]:
    """Return the numeric columns whose range the domain holds."""
    return featurizer.columns + (() if fixed_temperature_K is None else (TEMPERATURE,))


def with_columns(graphs: GraphRows, table: pd.DataFrame, columns: tuple[str, ...]) -> GraphRows:
    """Return the graphs with the table's numeric columns as their descriptors."""
    return replace(graphs, descriptors=table[list(columns)].to_numpy(np.float32))
