"""The report of `qmolprop reproduce bde`."""

import numpy as np
import pandas as pd

from qmolprop.evaluation import kernel_checks
from qmolprop.evaluation.metrics import mae_by, summarise, within_thresholds
from qmolprop.models.controls import Pair
from qmolprop.reports import figures
from qmolprop.reports.report import Report
from qmolprop.reports.verdicts import add_verdicts
from qmolprop.studies import bde_figures

_SCORES = ["mse", "rmse", "mae", "r2", "within_5", "within_10"]
_PUBLISHED = pd.DataFrame(
    [
        ("svr", 135.40, 11.64, 8.92, 0.29, 40.5, 65.5),
        ("rf", 147.88, 12.16, 9.07, 0.22, 40.5, 67.0),
        ("mlp", 139.92, 11.83, 8.93, 0.26, 40.0, 66.0),
        ("qcnn", 143.46, 11.98, 8.85, 0.14, 40.67, 66.0),
        ("qnn", 199.73, 14.13, 10.90, -0.09, 31.5, 55.0),
        ("qrf", 148.72, 12.19, 9.00, 0.19, 41.0, 67.5),
        ("qsvr", 167.88, 12.96, 9.71, 0.08, 37.0, 64.5),
        ("vqr", 176.71, 13.29, 10.76, 0.03, 26.5, 57.0),
    ],
    columns=["model", *(f"paper_{score}" for score in _SCORES)],
)
CLASSICAL, QUANTUM = ("svr", "rf", "mlp"), ("vqr", "qsvr", "qnn", "qcnn", "qrf")
_PARTS = {
    ("paper", "paper"): "The paper's recipe",
    ("default", "paper"): "Our defaults, on the paper's six features",
    ("default", "rich"): "Our defaults, on the richer features reduced to six",
}
_RANGES = {"under 60": 60, "60 to 70": 70, "70 to 100": 100, "100 to 110": 110, "over 110": np.inf}
_QUANTITY = "BDE (kcal/mol)"


def bde_report(
    predictions: pd.DataFrame,
    control_pairs: list[Pair],
    sweeps: dict[str, pd.DataFrame],
    curation: pd.DataFrame,
    settings: dict,
) -> tuple[Report, pd.DataFrame]:
    """Return the report and its table of metrics. `control_pairs` are judged under our defaults."""
    metrics = (
        summarise(predictions).merge(within_thresholds(predictions)).merge(_PUBLISHED, how="left")
    )
    report = Report("Bond dissociation energies: quantum and classical models")
    report.text(
        f"{predictions['row'].nunique():,} bonds with M06-2X/def2-TZVP energies, in "
        f"{settings['folds']} folds by the {settings['split']} split. Errors are in kcal/mol, on "
        f"held-out folds. The paper's recipe ran {settings['cobyla_steps']} COBYLA steps (the "
        f"paper: 1,000), with {settings['forest_members']} members in the forest, and tunes the "
        "classical models only. Under our defaults "
        + ("every model searches six settings." if settings["search"] else "no model is tuned.")
        + ' Columns that start with "paper" are the published ones, from another sample of bonds.'
    )
    overview = metrics.pivot(index="model", columns=["recipe", "features"], values="mae")
    overview.columns = [f"{recipe} recipe, {features} features" for recipe, features in overview]
    report.table(
        metrics[["model", "paper_mae"]].drop_duplicates().join(overview, on="model"),
        "MAE at a glance.",
    )

    verdicts = []
    for (recipe, features), title in _PARTS.items():
        chosen = f"recipe == '{recipe}' and features == '{features}'"
        rows, scores = predictions.query(chosen), metrics.query(chosen)
        report.heading(title)
        side_by_side = [name for score in _SCORES for name in (score, f"paper_{score}")]
        report.table(
            scores[["model", *side_by_side]],
            'Table 3. "Within 5" is the percentage within 5 kcal/mol.',
        )
        pairs = control_pairs if recipe == "default" else [(name, "rf") for name in QUANTUM]
        found = add_verdicts(report, rows, pairs)
        verdicts.append(found.assign(recipe=recipe, features=features))
        eight = (*CLASSICAL, *QUANTUM)
        _add_errors(
            report,
            rows[rows["model"].isin(eight)],
            scores[scores["model"].isin(eight)],
            f"{recipe}-{features}",
        )

    report.heading("The quantum kernel")
    report.text(kernel_checks.METHOD)
    for recipe, sweep in sweeps.items():
        report.table(sweep, f"QSVR's kernel under the {recipe} recipe, on the paper's features.")
    report.heading("Data")
    report.table(
        curation,
        "Outliers are trimmed from training folds only, and only in the paper's recipe.",
        "curation.csv",
    )
    report.attach(metrics, "metrics.csv")
    report.attach(pd.concat(verdicts), "verdicts.csv")
    report.attach(predictions.drop(columns=["row", "fit_seconds"]), "predictions.csv")
    return report, metrics


def _add_errors(report: Report, rows: pd.DataFrame, scores: pd.DataFrame, name: str) -> None:
    quantum = rows["model"].isin(QUANTUM)
    drawn = {
        2: (figures.parity(rows[quantum], _QUANTITY), "Quantum models."),
        3: (figures.parity(rows[~quantum], _QUANTITY), "Classical models."),
        4: (bde_figures.errors_against_energy(rows), "Errors against the BDE; lines are means."),
        5: (bde_figures.error_boxes(rows[quantum]), "The quantum models' errors."),
        6: (bde_figures.threshold_bars(scores), "Predictions within each threshold."),
    }
    for number, (figure, caption) in drawn.items():
        report.figure(figure, f"Figure {number}. {caption}", f"figure{number}-{name}.png")
    ranges = pd.cut(rows["actual"], [-np.inf, *_RANGES.values()], labels=list(_RANGES))
    by_class = mae_by(rows, rows["bond_type"]).sort_values("rows", ascending=False)
    report.table(by_class, "MAE by bond class.", f"by-class-{name}.csv")
    report.table(
        mae_by(rows, ranges.rename("bde_range")), "MAE by BDE range.", f"by-range-{name}.csv"
    )
