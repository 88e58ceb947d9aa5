"""What `qmolprop train` makes: a featuriser and fitted models, from SMILES to a table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmolprop.chem.featurizer import Featurizer
from qmolprop.chem.graphs import GraphRows
from qmolprop.chem.rows import graph_rows
from qmolprop.data.columns import ROOM_TEMPERATURE_K, TEMPERATURE, as_table, find_column
from qmolprop.data.rows import check_rows
from qmolprop.data.writing import beside
from qmolprop.models.conformal import Conformal
from qmolprop.models.domain import Domain


@dataclass
class Predictor:
    """One model and one domain for each target.

    A model trained at one temperature holds it in `fixed_temperature_K`, and flags any other.
    """

    featurizer: Featurizer
    models: dict[str, Conformal]
    domains: dict[str, Domain]
    bond_task: bool
    fixed_temperature_K: float | None = None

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
            temperature_K = self.fixed_temperature_K or ROOM_TEMPERATURE_K
        if TEMPERATURE in columns and find_column(table, TEMPERATURE) is None:
            given, table = (part.assign(**{TEMPERATURE: temperature_K}) for part in (given, table))
        rows = check_rows(table, smiles_column, columns, bond_task=self.bond_task)
        usable = rows[rows["error"] == ""]
        if len(usable):
            graphs = graph_rows(usable)
            features = self.featurizer.transform(usable, graphs)
            conditions = with_columns(graphs, usable, columns)

        results: dict[str, pd.Series] = {}
        for target, model in self.models.items():
            values = pd.Series(model.predict(features) if len(usable) else [], usable.index, float)
            inside: ArrayLike = self.domains[target].contains(conditions) if len(usable) else []
            results |= {
                f"{target}_pred": values,
                f"{target}_lower": values - model.half_width_,
                f"{target}_upper": values + model.half_width_,
                f"{target}_in_domain": pd.Series(inside, usable.index, bool).reindex(
                    rows.index, fill_value=False
                ),
            }
        return beside(given, pd.DataFrame(results | {"error": rows["error"]}, index=rows.index))


def domain_columns(featurizer: Featurizer, fixed_temperature_K: float | None) -> tuple[str, ...]:
    """Return the numeric columns whose range the domain holds."""
    return featurizer.columns + (() if fixed_temperature_K is None else (TEMPERATURE,))


def with_columns(graphs: GraphRows, table: pd.DataFrame, columns: tuple[str, ...]) -> GraphRows:
    """Return the graphs with the table's numeric columns as their descriptors."""
    return replace(graphs, descriptors=table[list(columns)].to_numpy(np.float32))
