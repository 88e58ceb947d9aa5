"""`qmolprop screen`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors

from qmolprop.chem.amines import amines
from qmolprop.chem.drawing import sketch
from qmolprop.chem.names import INDUSTRIAL_AMINES
from qmolprop.errors import InputError
from qmolprop.tables import columns
from qmolprop.tables.columns import CELSIUS_ZERO_K
from qmolprop.tables.streaming import check_no_errors, map_table
from qmolprop.tables.writing import beside, write_csv, write_text
from qmolprop.workflows.properties import CHUNK_ROWS, Prediction, predict_rows
from qmolprop.workflows.screening.criteria import DEFAULT_FILE, rank, read_criteria
from qmolprop.workflows.screening.page import CURVE_DEGC, write_page
from qmolprop.workflows.screening.weakest_bond import weakest_hydrogens

ABSORBER_K = 313.15
MAX_CANDIDATES = 100_000
_PAGE_ONLY = ["sketch", "curves"]
_DESCRIBED = [
    *("amine_classes", "capacity_mol_per_mol", "capacity_mol_per_kg"),
    *("molar_mass", "nitrosamine_risk"),
]


def screen(
    smiles: str | Iterable[str] | pd.DataFrame | None = None,
    *,
    criteria: str | Path | Mapping | None = None,
    temperature_K: float = ABSORBER_K,
    output: str | Path | None = None,
    smiles_column: str | None = None,
    strict: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Rank amines as CO2 solvents; with no molecules, the industrial ones.

    Every row comes back, in the order given, with its `rank` or the reason in `error`. `criteria`
    is a TOML file, or a mapping of the same form. With `output`, that folder gets `candidates.csv`,
    `report.html`, and the default criteria to edit, as `criteria.toml`.
    """
    rules = read_criteria(criteria)
    given = _industrial_amines() if smiles is None else columns.as_table(smiles)
    if len(given) > MAX_CANDIDATES:
        raise InputError(
            f"A screen takes up to {MAX_CANDIDATES:,} candidates; `predict` takes any."
        )
    # One temperature for all, or the candidates would not compare: other columns only pass through.
    molecules = given[[columns.smiles_column(given, smiles_column)]].set_axis(["smiles"], axis=1)
    work = partial(_assess, temperature_K=temperature_K, for_page=output is not None)
    reference = work(columns.as_table("MEA"))
    found = pd.concat(map_table(work, molecules, CHUNK_ROWS, n_jobs), ignore_index=True)
    if strict:
        check_no_errors(found.set_axis(given.index))
    ranking = rank(found, rules)
    first, last = ["rank", "score", "pareto"], ["note", "error"]
    parts = [found.drop(columns=last), _relative(found, reference), ranking.drop(columns=first)]
    results = pd.concat([ranking[first], *parts, found[last]], axis=1)
    table = beside(given, results.drop(columns=_PAGE_ONLY, errors="ignore"))
    if output is not None:
        write_csv(table, Path(output) / "candidates.csv")
        if criteria is None and not (editable := Path(output) / "criteria.toml").exists():
            write_text([DEFAULT_FILE.read_text(encoding="utf-8")], editable)
        labels = _labels(given, molecules["smiles"])
        write_page(Path(output) / "report.html", results, labels, reference, rules, temperature_K)
    return table


def _industrial_amines() -> pd.DataFrame:
    table = pd.DataFrame(INDUSTRIAL_AMINES.values())
    return table.assign(abbreviation=list(INDUSTRIAL_AMINES))[["abbreviation", *table]]


def _labels(given: pd.DataFrame, molecules: pd.Series) -> list[str]:
    """Return what the page calls each row: its names and identifiers, or the molecule as given."""
    chosen = [
        place
        for place, name in enumerate(given)
        if columns.name_rank(name) == 1 or columns.plain_name(name) in ("id", "label")
    ]
    names = given.iloc[:, chosen].astype(object).fillna("").astype(str).to_numpy()
    texts = molecules.astype(object).fillna("").astype(str)
    return [" · ".join(filter(None, row)) or text for row, text in zip(names, texts, strict=True)]


def _assess(molecules: pd.DataFrame, *, temperature_K: float, for_page: bool) -> pd.DataFrame:
    prediction = predict_rows(molecules, None, temperature_K)
    results, mols = prediction.results, prediction.mols
    each = pd.DataFrame([_describe(mol) for mol in mols], columns=_DESCRIBED)
    each = each.astype({"nitrosamine_risk": "boolean"} | dict.fromkeys(_DESCRIBED[1:4], float))
    each = each.join(weakest_hydrogens(mols))
    if for_page and mols:
        each = each.assign(sketch=[sketch(mol) for mol in mols], curves=_curves(prediction))
    return results.join(each.reindex(prediction.molecule).reset_index(drop=True))


def _describe(mol: Chem.Mol) -> tuple:
    found, mass = amines(mol), Descriptors.MolWt(mol)
    kinds = Counter("hindered " * amine.hindered + amine.kind for amine in found)
    classes = [f"{count} " * (count > 1) + kind for kind, count in sorted(kinds.items())]
    capacity = sum(amine.capacity for amine in found)
    is_secondary = any(amine.kind == "secondary" for amine in found)
    return "; ".join(classes), capacity, 1000 * capacity / mass, mass, is_secondary


def _curves(prediction: Prediction) -> list[list[int]]:
    """Return each molecule's viscosity and then vapour pressure over `CURVE_DEGC`, in 0.01 logs."""
    from qmolprop.pretrained.properties.predictor import shipped_property_predictor

    assert prediction.reading is not None
    count, kelvin = len(prediction.mols), np.array(CURVE_DEGC) + CELSIUS_ZERO_K
    values = shipped_property_predictor().values(
        prediction.reading, np.arange(count).repeat(len(kelvin)), np.tile(kelvin, count)
    )
    curves = values[:, 1:3].reshape(count, -1, 2).transpose(0, 2, 1).reshape(count, -1)
    return (100 * curves.clip(-99, 99)).round().astype(int).tolist()


def _relative(found: pd.DataFrame, mea: pd.DataFrame) -> pd.DataFrame:
    """Return the differences from MEA, and the ratios to it."""

    def gap(name: str) -> pd.Series:
        return found[f"{name}_pred"] - mea[f"{name}_pred"].item()

    return pd.DataFrame(
        {
            "pka_minus_mea": gap("pka"),
            "viscosity_ratio_to_mea": 10 ** gap("viscosity_log10_cP"),
            "vapor_pressure_ratio_to_mea": 10 ** gap("vapor_pressure_log10_mmHg"),
            "boiling_point_minus_mea": gap("boiling_point_degC"),
            "melting_point_minus_mea": gap("melting_point_degC"),
            "capacity_ratio_to_mea": found["capacity_mol_per_kg"]
            / mea["capacity_mol_per_kg"].item(),
        }
    )
