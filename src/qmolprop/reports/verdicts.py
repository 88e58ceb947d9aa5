"""The part of a report that says whether a quantum model did better than its controls."""

from collections.abc import Sequence

import pandas as pd

from qmolprop.evaluation import paired
from qmolprop.evaluation.metrics import fold_maes
from qmolprop.models.controls import BEST
from qmolprop.reports import figures
from qmolprop.reports.report import Report

_CONTROL_SUFFIXES = ("-unentangled", "-control", "-inputs")


def control_pairs(models: Sequence[str], strong_baseline: str) -> list[tuple[str, str]]:
    """Pair each model with its own controls, and with the strong baseline."""
    pairs = []
    for model in models:
        if not model.endswith(_CONTROL_SUFFIXES) and model not in ("median", strong_baseline, BEST):
            others = [*(model + suffix for suffix in _CONTROL_SUFFIXES), strong_baseline, BEST]
            pairs += [(model, other) for other in others if other in models]
    return pairs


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
