"""What a comparison found, and what follows from it."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from qmolprop.errors import check_choice
from qmolprop.evaluation.metrics import fold_maes, summarise
from qmolprop.evaluation.paired import paired_verdicts
from qmolprop.models.controls import LineUp, Pair

SHOWN = ["model", "role", "mae", "mae_sd", "train_mae", "rmse", "r2", "features", "fit_seconds"]
_PHRASES = {
    "worse": "worse than",
    "equivalent": "equivalent to",
    "inconclusive": "not told apart from",
    "better": "better than",
}


@dataclass(repr=False)
class Comparison:
    """The tables `metrics`, `verdicts`, `predictions` and `sweeps`, and the `conclusions`.

    `fits` has a line for each target, model and fold: its training error, time, and what it chose.
    `report` is the page, if one was written.
    """

    line_up: LineUp
    predictions: pd.DataFrame
    fits: pd.DataFrame
    sweeps: pd.DataFrame
    n_folds: int
    margin: float | None = None
    report: Path | None = None

    @property
    def targets(self) -> list[str]:
        return list(self.predictions["target"].unique())

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Each model's mean scores over the folds, for each target."""
        scores = pd.concat(
            summarise(lines).assign(target=target)
            for target, lines in self.predictions.groupby("target", sort=False)
        )
        means = self.fits.groupby(["target", "model"])[["fit_seconds", "train_mae"]].mean()
        scores = scores.join(means, on=["target", "model"]).reset_index(drop=True)
        return scores.assign(role=scores["model"].map(self.line_up.role))

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Each pair's verdict. Those of each `question` and target are corrected together."""
        questions = {"control": self.line_up.control_pairs, "other": self.line_up.other_pairs}
        tables = [
            self._judge(pairs, target).assign(question=question)
            for target in self.targets
            for question, pairs in questions.items()
        ]
        return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)

    def verdict(self, model: str, against: str) -> pd.DataFrame:
        """Return the verdict between any two models on each target, as the one question asked."""
        for label in (model, against):
            check_choice("model label", label, list(self.line_up.recipes))
        tables = [self._judge([(model, against)], target) for target in self.targets]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def conclusions(self) -> list[str]:
        """One sentence for each quantum or hybrid model and target."""
        maes = self.metrics.set_index(["target", "model"])["mae"].to_dict()
        against_controls = self.verdicts[self.verdicts["question"] == "control"]
        return [
            _conclusion(f"On {target}, {label} (MAE {maes[target, label]:.3g})", own)
            for target, lines in ((t, against_controls["target"] == t) for t in self.targets)
            for label in self.line_up.controls
            for own in [against_controls[lines & (against_controls["model"] == label)]]
        ]

    @property
    def summary(self) -> pd.DataFrame:
        """The main columns of `metrics`, with the best model first."""
        return self.metrics.sort_values(["target", "mae"])[["target", *SHOWN]]

    def __repr__(self) -> str:
        table = self.summary.to_string(index=False, float_format="{:.3g}".format)
        return "\n".join([*self.conclusions, table])

    def _repr_html_(self) -> str:
        table = self.summary.to_html(index=False, float_format="{:.3g}".format)
        return "".join(f"<p>{escape(sentence)}</p>" for sentence in self.conclusions) + table

    def _judge(self, pairs: list[Pair], target: str) -> pd.DataFrame:
        maes = fold_maes(self.predictions[self.predictions["target"] == target])
        return paired_verdicts(maes, pairs, self.n_folds, self.margin).assign(target=target)


def _conclusion(subject: str, verdicts: pd.DataFrame) -> str:
    if verdicts.empty:
        return f"{subject} had no controls, so nothing follows about an advantage."
    if (verdicts["verdict"] == "better").all():
        return f"{subject} beats all its controls: {_listed(verdicts['against'])}."
    parts = []
    for verdict, phrase in _PHRASES.items():
        if len(lines := verdicts[verdicts["verdict"] == verdict]):
            parts.append(f"{phrase} {_listed(lines['against'])}")
            if verdict == "inconclusive":
                parts[-1] += f" (a gap of up to {lines['detectable'].max():.3g} could be missed)"
    if verdicts["verdict"].isin(["better", "inconclusive"]).all():
        parts[-1] += ". More data or repeats could tell"
    return f"{subject} shows no advantage: it is {'; '.join(parts)}."


def _listed(labels: pd.Series) -> str:
    *first, last = labels
    return f"{', '.join(first)} and {last}" if first else last
