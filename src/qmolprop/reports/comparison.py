"""A comparison's page: what it concludes, and each target's results."""

import re

import pandas as pd

from qmolprop.chem.classes import compound_class
from qmolprop.chem.drawing import draw_molecules
from qmolprop.evaluation import paired
from qmolprop.evaluation.comparison import SHOWN, Comparison
from qmolprop.evaluation.metrics import fold_maes, mae_by
from qmolprop.reports import figures
from qmolprop.reports.report import Report

_MAX_MODELS_DRAWN, _N_WORST, _N_RANGES = 8, 4, 5
_VERDICT_COLUMNS = [
    "model",
    "against",
    "verdict",
    "mae_difference",
    "lower",
    "upper",
    "margin",
    "detectable",
]
_QUESTIONS = {
    "control": "Quantum models against their controls.",
    "other": "Other pairs. The method is the same, and they are corrected apart.",
}


def add_conclusions(report: Report, comparison: Comparison) -> None:
    """Add a sentence for each quantum model, or if there is none, for each target's best model."""
    leaders = comparison.summary.drop_duplicates("target").itertuples()
    usual = [
        f"On {best.target}, {best.model} has the least MAE: {best.mae:.3g}." for best in leaders
    ]
    for sentence in comparison.conclusions or usual:
        report.text(sentence, is_conclusion=True)


def add_results(report: Report, comparison: Comparison, target: str) -> None:
    """Add one target's scores, verdicts, sweeps and errors."""
    lines, scores, verdicts, sweeps = (
        table[table["target"] == target]
        for table in (
            comparison.predictions,
            comparison.summary,
            comparison.verdicts,
            comparison.sweeps,
        )
    )
    # A target's name is the user's text, and need not be a file's.
    prefix = f"{comparison.targets.index(target) + 1}-" * (len(comparison.targets) > 1)
    report.heading(target)
    caption = "Means over the folds; sd is the standard deviation between them."
    report.table(scores[SHOWN], caption, latex=f"{prefix}metrics.tex")
    roles = scores.set_index("model")["role"]
    errors = figures.fold_errors(fold_maes(lines), target, roles)
    report.figure(errors, "Errors on held-out folds.", f"{prefix}errors.svg")
    for number, (question, own) in enumerate(verdicts.groupby("question", sort=False)):
        caption = f"{_QUESTIONS[str(question)]} {'' if number else paired.METHOD}"
        shown = own[_VERDICT_COLUMNS]
        report.table(shown, caption, latex=f"{prefix}verdicts-{question}.tex")
        if not number:
            file = f"{prefix}verdicts.svg"
            report.figure(figures.forest(own), "The same differences and intervals.", file)
    for setting, own in sweeps.groupby("setting", sort=False):
        file = f"{prefix}sweep-{re.sub(r'[^0-9A-Za-z]', '-', str(setting))}.svg"
        caption = f"Errors against {setting}, on the same held-out rows."
        figure = figures.sweep(own, str(setting), target, roles)
        report.figure(
            figure, f"{caption} Bars are the sd between folds; controls are dashed.", file
        )
        by_value = own.pivot_table("mae", "model", "value", sort=False)
        report.table(by_value.reset_index(), caption)
    leading = scores["model"][scores["role"] != "control"][:_MAX_MODELS_DRAWN]
    drawn = lines[lines["model"].isin(leading)]
    report.figure(figures.parity(drawn, target), "Held-out predictions.", f"{prefix}parity.svg")
    for classes in _ways_to_group(lines):
        by_class = mae_by(lines, classes)
        by_model = by_class.set_index(by_class.columns[0]).T.rename(columns=str)
        caption = f"MAE by {str(classes.name).replace('_', ' ')}."
        is_wider = len(by_class) > len(by_model)
        report.table(by_class if is_wider else by_model.reset_index(names="model"), caption)
    if "smiles" in lines:
        for label, own in drawn.groupby("model", sort=False):
            _add_worst(report, str(label), own)


def _ways_to_group(lines: pd.DataFrame) -> list[pd.Series]:
    ways = []
    if "bond_type" in lines:
        ways.append(lines["bond_type"])
    elif "smiles" in lines:
        classes = {smiles: compound_class(smiles) for smiles in lines["smiles"].unique()}
        ways.append(lines["smiles"].map(classes).rename("compound_class"))
    if lines["actual"].nunique() > _N_RANGES:
        ranges = pd.qcut(lines["actual"], _N_RANGES, duplicates="drop")
        ways.append(ranges.rename("range_of_values"))
    return ways


def _add_worst(report: Report, label: str, lines: pd.DataFrame) -> None:
    order = (lines["predicted"] - lines["actual"]).abs().sort_values(ascending=False).index
    worst = lines.loc[order].drop_duplicates("smiles")[:_N_WORST]
    legends = [f"{row.actual:.4g}, predicted {row.predicted:.4g}" for row in worst.itertuples()]
    bonds = worst["bond_index"].tolist() if "bond_index" in worst else None
    picture = draw_molecules(worst["smiles"].tolist(), legends, bonds)
    report.image(picture, "svg", f"The worst predictions of {label}: {', '.join(worst['smiles'])}")
