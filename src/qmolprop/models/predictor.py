"""What `qmolprop train` makes: a featuriser and fitted models, from SMILES to a table."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.chem.homolysis import is_covered
from qmolprop.chem.standardise import RULES, WHOLE_COMPOUND
from qmolprop.errors import InputError, check_choice
from qmolprop.features.featurizer import NO_STRUCTURE, Featurizer, failed_rows
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models.meta.conformal import Conformal
from qmolprop.models.meta.delta import Delta
from qmolprop.tables.conditions import CONDITIONS, TEMPERATURE
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.rows import Rows
from qmolprop.tables.sources import Molecules, TableSource, as_source
from qmolprop.tables.streaming import TableJob
from qmolprop.tables.writing import join_results
from qmolprop.uncertainty.devices import device_errors
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.estimates import Estimate, Estimates, estimate_columns, first_flags
from qmolprop.uncertainty.intervals import ScaledInterval

if TYPE_CHECKING:
    from qmolprop.models.meta.auto import Auto


@dataclass
class Predictor:
    """One domain for each target, and one model for each or a `joint` one for all.

    A model trained at one temperature holds it in `fixed_conditions`, and flags any other.
    """

    featurizer: Featurizer
    models: dict[str, Conformal]
    domains: dict[str, Domain]
    bond_task: bool
    fixed_conditions: dict[str, float] = field(default_factory=dict)
    joint: Auto | None = None
    standardisation: str = WHOLE_COMPOUND

    def __post_init__(self) -> None:
        check_choice("standardisation", self.standardisation, RULES)
        if self.joint is None and list(self.models) != list(self.domains):
            raise ValueError("the models and the domains are for different targets")

    @property
    def scores(self) -> pd.DataFrame:
        """Each target's `held_out_mae`, and the `half_width` of its 90% interval."""
        columns = {
            "held_out_mae": np.hstack([fit.held_out_mae_ for fit in self._fits]),
            "half_width": [interval.constant_half_width for interval in self._intervals],
        }
        return pd.DataFrame(columns, list(self.domains))

    def predict(
        self,
        molecules: Molecules,
        *,
        smiles_column: str | None = None,
        temperature_K: float | str | None = None,
    ) -> pd.DataFrame:
        """Return every input row, in order, with its predictions or the reason in `error`.

        Each target X gets `X_pred`, the 90% interval `X_lower` to `X_upper`, and `X_in_domain`.
        A temperature column overrides the argument (by default 298.15, or the fixed one).
        """
        source = as_source(molecules)
        return self.job(source, smiles_column, temperature_K).work(source.whole())

    def features(self, molecules: Molecules, smiles_column: str | None = None) -> Any:
        """Return what the models read of each row, or raise `InputError` for an unusable one."""
        source = as_source(molecules)
        rows = self.pipeline(source, smiles_column, None)(source.whole())
        for number, error in enumerate(rows.errors, 1):
            if error:
                raise InputError(f"Row {number}: {error}")
        return self.featurizer.transform_all(rows.table(self.bond_task))

    def job(
        self, source: TableSource, smiles_column: str | None, temperature_K: float | str | None
    ) -> TableJob:
        """Return the work of `predict`, to be done piece by piece."""
        return TableJob(
            partial(self._results, self.pipeline(source, smiles_column, temperature_K)), source
        )

    def pipeline(
        self, source: TableSource, smiles_column: str | None, temperature_K: float | str | None
    ) -> RowPipeline:
        """Return the pipeline that reads a table as the training table was read."""
        names = (*self.featurizer.columns, *self.fixed_conditions)
        conditions = [CONDITIONS[name] for name in names if name in CONDITIONS]
        fallbacks = {c.name: c.default for c in conditions} | self.fixed_conditions
        if temperature_K is not None:
            if TEMPERATURE not in conditions:
                raise InputError("This model was not trained on a temperature_K, and takes none.")
            fallbacks[TEMPERATURE.name] = TEMPERATURE.read_option(temperature_K)
        return RowPipeline(
            source,
            smiles_column,
            self.standardisation,
            conditions=conditions,
            fallbacks=fallbacks,
            descriptors=[name for name in names if name not in CONDITIONS],
            bonds="given" if self.bond_task else None,
        )

    @property
    def _fits(self) -> list[Any]:
        return list(self.models.values()) if self.joint is None else [self.joint]

    @property
    def _intervals(self) -> list[ScaledInterval]:
        return self.joint.intervals_ if self.joint else [m.interval_ for m in self.models.values()]

    def _results(self, pipeline: RowPipeline, chunk: pd.DataFrame) -> pd.DataFrame:
        rows = pipeline(chunk)
        estimates = self._estimate(rows)
        results: dict[str, Any] = pipeline.numbers.condition_values(rows)
        results |= estimate_columns(estimates)
        results["error"] = rows.errors
        results["taken_as"] = [
            f"{row.name}: {row.molecule.smiles}" if row.name and row.molecule else ""
            for row in rows.lines
        ]
        return join_results(chunk, pd.DataFrame(results | {"note": rows.notes()}))

    def _estimate(self, rows: Rows) -> Estimates:
        """Predict for the usable rows. One whose features fail gets an error."""
        has_value = rows.is_usable
        if has_value.any():
            table = rows.table(self.bond_task)[has_value]
            graphs = graph_rows(table, rows.molecules)
            features = self.featurizer.transform(table, graphs)
            failed = failed_rows(features)
            for line in np.flatnonzero(has_value)[failed]:
                rows.lines[line].error, has_value[line] = NO_STRUCTURE, False
            features, graphs = features[~failed], graphs[~failed]
        if not has_value.any():
            return dict.fromkeys(self.domains, Estimate.empty().spread(has_value))

        def predict() -> dict[str, NDArray]:
            columns = np.column_stack([fit.predict(features) for fit in self._fits]).T
            return dict(zip(self.domains, columns, strict=True))

        errors = device_errors(values := predict(), predict)
        measures = {name: numbers[has_value] for name, numbers in rows.numbers.items()}
        estimates = {}
        for (target, column), interval in zip(values.items(), self._intervals, strict=True):
            flags = self.domains[target].flags(graphs, measures)
            if not self.joint and isinstance(fitted := self.models[target].estimator_, Delta):
                flags = first_flags(flags, fitted.baseline_flags(features))
                if fitted.baseline == "shipped":  # a graph does not show deuterium
                    covered = np.array([is_covered(molecule) for molecule in rows.molecules])
                    flags[~covered[rows.molecule_numbers[has_value]]] = (
                        "outside the baseline's scope"
                    )
            half_widths = np.full(len(column), interval.constant_half_width) + errors[target]
            estimates[target] = Estimate(column, half_widths, flags).spread(has_value)
        return estimates
