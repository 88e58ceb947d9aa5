"""The part of a report that says whether a quantum model did better than its controls."""

from collections.abc import Sequence

import pandas as pd

from qmolprop.evaluation import paired
from qmolprop.evaluation.metrics import fold_scores
from qmolprop.reports import figures
from qmolprop.reports.report import Report

_CONTROL_SUFFIXES = ("-unentangled", "-control")


def fold_maes(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the folds-by-models table of MAEs."""
    scores = fold_scores(predictions, ["model"])
    return scores.pivot(index="fold", columns="model", values="mae")[scores["model"].unique()]


def control_pairs(models: Sequence[str], strong_baseline: str) -> list[tuple[str, str]]:
    """Pair each model with its own controls, and with the strong baseline."""
    pairs = []
    for model in models:
        if not model.endswith(_CONTROL_SUFFIXES) and model not in ("median", strong_baseline):
            others = [*(model + suffix for suffix in _CONTROL_SUFFIXES), strong_baseline]
            pairs += [(model, other) for other in others if other in models]
    return pairs


def add_verdicts(
    report: Report, predictions: pd.DataFrame, pairs: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    """Add the paired comparisons of these `(model, other)` pairs, and return them."""
    verdicts = paired.paired_verdicts(fold_maes(predictions), pairs)
    if len(verdicts):
        counts = verdicts["verdict"].value_counts()
        report.text(
            f"Of {len(verdicts)} comparisons: {counts.get('better', 0)} better, "
            f"{counts.get('worse', 0)} worse, {counts.get('inconclusive', 0)} inconclusive."
        )
        report.table(verdicts, paired.METHOD)
        report.figure(figures.forest(verdicts), "The same differences and intervals.")
    return verdicts
