"""The part of a report that says whether a quantum model did better than its controls."""

from collections.abc import Sequence

import pandas as pd

from qmolprop.evaluation import paired
from qmolprop.evaluation.metrics import fold_maes
from qmolprop.reports import figures
from qmolprop.reports.report import Report


def add_verdicts(
    report: Report, predictions: pd.DataFrame, pairs: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    """Add the paired comparisons of these `(model, other)` pairs, and return them."""
    verdicts = paired.paired_verdicts(fold_maes(predictions), pairs)
    if len(verdicts):
        counts = verdicts["verdict"].value_counts()
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        report.text(f"Of {len(verdicts)} comparisons: {tally}.")
        report.table(verdicts, paired.METHOD)
        report.figure(figures.forest(verdicts), "The same differences and intervals.")
    return verdicts
