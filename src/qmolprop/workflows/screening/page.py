"""The screen's `report.html`. The page holds data, and draws only the rows that are in view."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from qmolprop.pretrained.properties.table import Property
from qmolprop.reports.report import Report
from qmolprop.units import CELSIUS_ZERO_K
from qmolprop.workflows.screening.candidates import CURVE_DEGC, PAGE_ONLY
from qmolprop.workflows.screening.criteria import EXACT, Criterion
from qmolprop.workflows.screening.weakest_bond import WEAKEST_BOND

_SHOWN = [
    *("label", "rank", "score", "pareto", "predicted_smiles", "note", "error", *PAGE_ONLY),
    *("pka_nitrogen", "amine_classes", "weakest_bond", "weakest_bond_radical", *EXACT),
]
_DISPLAY = ("name", "quantity", "label", "unit", "is_log10", "decimals")


def screen_report(
    results: pd.DataFrame,
    reference: pd.DataFrame,
    properties: Sequence[Property],
    criteria: list[Criterion],
    temperature_K: float,
) -> Report:
    """Return the page for the rows of `results`, beside MEA's one row in `reference`."""
    celsius = f"{temperature_K - CELSIUS_ZERO_K:.4g}"
    predicted = [*(p.name for p in properties), WEAKEST_BOND]
    shown = _SHOWN + [
        f"{name}_{part}" for name in predicted for part in ("pred", "upper", "in_domain")
    ]
    data = {
        "rows": _columns(results, shown),
        "mea": _columns(reference, shown),
        "degrees": CURVE_DEGC,
        "properties": [{field: getattr(p, field) for field in _DISPLAY} for p in properties],
    }
    report = Report(f"Amine screen at {celsius} °C")
    report.text(
        f"{results['rank'].count():,} of {len(results):,} candidates are ranked. Values are "
        "predicted for the pure amine, not the loaded aqueous solvent. Brackets give 90% "
        "intervals, and ? marks a value outside the model's domain. The score is the weighted "
        "geometric mean of the chances of meeting each criterion, so a wide interval counts "
        "against a candidate. ★ marks the Pareto front."
    )
    report.include("screen.html.jinja", data)
    report.heading("Criteria")
    rules = pd.DataFrame(map(asdict, criteria)).replace([np.inf, -np.inf], np.nan)
    report.table(rules, "Change them with --criteria FILE. Goals are the Pareto front's axes.")
    report.text(
        "Capacity is by stoichiometry: 0.5 mol CO₂ for a primary or secondary nitrogen, and 1 for "
        "a tertiary or hindered one. Measured capacities differ. Secondary amines form "
        "nitrosamines and are flagged; other amines can degrade into secondary ones, so none is "
        "safe for want of a flag. The weakest bond is the likely site of hydrogen abstraction, "
        "and is no measure of oxidative stability. A high melting point is no bar to use in "
        "water: piperazine melts at 106 °C."
    )
    return report


def _columns(table: pd.DataFrame, names: list[str]) -> dict[str, list]:
    shown = table.reindex(columns=names).round(3).astype(object)
    return shown.where(shown.notna(), None).to_dict("list")
