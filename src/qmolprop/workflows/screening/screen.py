"""`qmolprop screen`."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from qmolprop.chem.industrial_amines import INDUSTRIAL_AMINES
from qmolprop.errors import InputError
from qmolprop.files import check_outputs
from qmolprop.pretrained.properties.predictor import shipped_property_predictor
from qmolprop.pretrained.properties.table import Property
from qmolprop.reports.report import PAGE
from qmolprop.tables import columns
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.tables.numbers import as_text
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.sources import Molecules, TableInMemory, TableSource, as_source
from qmolprop.tables.streaming import check_no_errors, map_chunks
from qmolprop.tables.writing import join_results
from qmolprop.workflows.properties import property_pipeline
from qmolprop.workflows.screening.candidates import PAGE_ONLY, assess
from qmolprop.workflows.screening.criteria import DEFAULT_FILE, rank, read_criteria
from qmolprop.workflows.screening.page import screen_report
from qmolprop.workflows.screening.weakest_bond import WEAKEST_BOND

ABSORBER_K = 313.15
MAX_CANDIDATES = 100_000
_TABLE, _CRITERIA = "candidates.csv", "criteria.toml"


def screen(
    smiles: Molecules | TableSource | None = None,
    *,
    criteria: str | Path | Mapping | None = None,
    temperature_K: float | str | None = None,
    output: str | Path | None = None,
    smiles_column: str | None = None,
    strict: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Rank amines as CO2 solvents; with no molecules, the industrial ones.

    Every row comes back, in the order given, with its `rank` or the reason in `error`. `criteria`
    is a TOML file, or a mapping of the same form. All candidates are compared at one temperature:
    the argument, or else that of the table's own column, or else 313.15 K. With `output`, that
    folder gets `candidates.csv`, `report.html`, and the default criteria to edit.
    """
    source = as_source(_industrial_amines() if smiles is None else smiles)
    folder = None if output is None else Path(output)
    if folder:
        check_outputs([folder / _TABLE, folder / PAGE], [source.path])
    properties = shipped_property_predictor().properties
    rules = read_criteria(criteria, [*(p.name for p in properties), WEAKEST_BOND])
    candidates = TableInMemory(given := source.whole(MAX_CANDIDATES, "A screen"))
    kelvin = _one_temperature(candidates, smiles_column, temperature_K)
    pipeline = property_pipeline(candidates, smiles_column, kelvin)
    work = partial(assess, pipeline, folder is not None)
    found = pd.concat(map_chunks(work, candidates, n_jobs), ignore_index=True)
    if strict:
        check_no_errors(found.set_axis(given.index))
    mea = TableInMemory("MEA")
    reference = assess(property_pipeline(mea, None, kelvin), folder is not None, mea.table)
    ranking = rank(found, rules)
    first, last = ["rank", "score", "pareto"], ["note", "error"]
    relative = _relative_to(reference, found, properties)
    parts = [found.drop(columns=last), relative, ranking.drop(columns=first)]
    results = pd.concat([ranking[first], *parts, found[last]], axis=1)
    table = join_results(given, results.drop(columns=PAGE_ONLY, errors="ignore"))
    if folder:
        labelled = results.assign(label=_labels(given, pipeline))
        report = screen_report(labelled, reference.assign(label="MEA"), properties, rules, kelvin)
        report.attach(table, _TABLE)
        if criteria is None and not (folder / _CRITERIA).exists():
            report.attach_file(DEFAULT_FILE.read_bytes(), _CRITERIA)
        report.write(folder)
    return table


def _industrial_amines() -> pd.DataFrame:
    table = pd.DataFrame(INDUSTRIAL_AMINES.values())
    return table.assign(abbreviation=list(INDUSTRIAL_AMINES))[["abbreviation", *table]]


def _one_temperature(
    candidates: TableInMemory, smiles_column: str | None, asked: float | str | None
) -> float:
    """Return the screen's temperature. Candidates at different ones would not compare."""
    pipeline = property_pipeline(candidates, smiles_column, ABSORBER_K if asked is None else asked)
    own = pipeline.numbers.given_values(TEMPERATURE, candidates.table)
    found = {*own[~np.isnan(own)].round(6).tolist()}
    if asked is not None or not found:
        found.add(round(pipeline.numbers.fallbacks[TEMPERATURE.name], 6))
    if len(found) > 1:
        raise InputError(
            f"A screen compares candidates at one temperature, but those given run from "
            f"{min(found):g} to {max(found):g} K. Give one, in the table or by --temperature."
        )
    return found.pop()


def _labels(given: pd.DataFrame, pipeline: RowPipeline) -> list[str]:
    """Return what the page calls each row: its names and identifiers, or the molecule as given."""
    names, molecules = columns.compound_names(given), as_text(given[pipeline.molecule_heading])
    return [name or text for name, text in zip(names, molecules, strict=True)]


def _relative_to(
    mea: pd.DataFrame, found: pd.DataFrame, properties: Sequence[Property]
) -> pd.DataFrame:
    """Return the differences from MEA, or for logarithms and the capacity, the ratios to it."""
    relative = {}
    for p in properties:
        gap = found[f"{p.name}_pred"] - mea[f"{p.name}_pred"].item()
        if p.is_log10:
            relative[f"{p.quantity}_ratio_to_mea"] = 10**gap
        else:
            relative[f"{p.quantity}_minus_mea"] = gap
    capacity = "capacity_mol_per_kg"
    return pd.DataFrame(
        relative | {"capacity_ratio_to_mea": found[capacity] / mea[capacity].item()}
    )
