"""`qmolprop predict` with the shipped model."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop.chem.amines import conjugate_acid, nitrogen_kind
from qmolprop.chem.names import resolve
from qmolprop.chem.standardise import standardise
from qmolprop.errors import InputError
from qmolprop.tables import columns
from qmolprop.tables.columns import ROOM_TEMPERATURE_K, TEMPERATURE
from qmolprop.tables.rows import check_no_other_temperature, temperatures
from qmolprop.tables.streaming import map_table
from qmolprop.tables.writing import beside, interval_columns

if TYPE_CHECKING:
    from qmolprop.pretrained.properties.predictor import Reading

CHUNK_ROWS = 250
_NO_BASE = "no pKa: no nitrogen can take a proton"


class Prediction(NamedTuple):
    """The result columns, and for further work, each row's molecule (or -1) in `reading`."""

    results: pd.DataFrame
    mols: list[Chem.Mol]
    molecule: np.ndarray
    reading: "Reading | None"


def predict_properties(
    smiles: str | Iterable[str] | pd.DataFrame,
    *,
    temperature_K: float | None = None,
    head: str = "default",
    noise: str | None = None,
    smiles_column: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return pKa, viscosity, vapour pressure, boiling and melting point, with 90% intervals.

    Molecules are SMILES, names, CAS numbers or trade abbreviations. Every row comes back, in order,
    with values or the reason in `error`. A table's `temperature_K` column overrides the argument
    (298.15 by default), and its other columns are passed through. `head="quantum"` reads the same
    embedding with quantum heads, under the `noise` of a named device. Long inputs use `n_jobs`
    processes: by default one a core, up to four.
    """
    work = partial(
        property_table,
        smiles_column=smiles_column,
        temperature_K=temperature_K,
        head=head,
        noise=noise,
    )
    return pd.concat(map_table(work, columns.as_table(smiles), CHUNK_ROWS, n_jobs))


def property_table(
    given: pd.DataFrame,
    *,
    smiles_column: str | None,
    temperature_K: float | None,
    head: str,
    noise: str | None,
) -> pd.DataFrame:
    """Return one piece of the input with its predictions."""
    if temperature_K is None:
        check_no_other_temperature(given)
        temperature_K = ROOM_TEMPERATURE_K
    results = predict_rows(given, smiles_column, temperature_K, head, noise).results
    if (own := columns.find_column(given, TEMPERATURE)) is not None:
        is_blank = columns.to_numbers(given[own].reset_index(drop=True))[0].isna()
        remark = f"no temperature given: {temperature_K:g} K taken"
        results["note"] = _joined(results["note"], np.where(is_blank, remark, ""))
        results.loc[results["error"] != "", "note"] = ""
        results = results.drop(columns=TEMPERATURE)
    return beside(given, results)


def predict_rows(
    given: pd.DataFrame,
    smiles_column: str | None,
    temperature_K: float,
    head: str = "default",
    noise: str | None = None,
) -> Prediction:
    """Standardise and predict. The results are numbered from 0."""
    from qmolprop.pretrained.properties import predictor as model  # torch: workers only

    predictor = model.shipped_property_predictor(head, noise)
    table = given.reset_index(drop=True)
    kelvin, problems = temperatures(table, temperature_K)
    found: dict[str, tuple[int, Chem.Mol]] = {}
    lines = []
    cells = table[columns.smiles_column(table, smiles_column)].tolist()
    for cell, problem in zip(cells, problems, strict=True):
        try:
            text, name = resolve(cell)
            smiles, mol = standardise(text)
            if problem:
                raise InputError(problem)
            number, _ = found.setdefault(smiles, (len(found), mol))
            lines.append((number, smiles, _how_taken(str(text), name), ""))
        except InputError as error:
            lines.append((-1, "", "", str(error)))
    rows = pd.DataFrame(lines, columns=["molecule", "predicted_smiles", "note", "error"])
    molecule, mols = rows["molecule"].to_numpy(np.int64), [mol for _, mol in found.values()]

    good, shape = molecule >= 0, (len(rows), len(columns.PROPERTIES))
    values, half_widths = np.full(shape, np.nan), np.full(shape, np.nan)
    in_domain, reading, sites = np.zeros(shape, dtype=bool), None, []
    if mols:
        reading = predictor.read(model.Molecules.of(mols))
        estimates = predictor.estimate(reading, molecule[good], kelvin[good])
        values[good], half_widths[good], in_domain[good] = estimates
        sites = [_site(mol, atom) for mol, atom in zip(mols, reading.site.tolist(), strict=True)]
    results = {"predicted_smiles": rows["predicted_smiles"], TEMPERATURE: kelvin}
    results |= interval_columns(columns.PROPERTIES, values, half_widths, in_domain)
    nitrogen, acid = np.array([*sites, ("", "")], dtype=object)[molecule].T
    phase = np.where(good, model.phases(values, kelvin), "")
    notes = _joined(
        rows["note"],
        np.where(good & (nitrogen == ""), _NO_BASE, ""),
        [f"probably {p} at this temperature" * (p in ("gas", "solid")) for p in phase],
    )
    results |= {"pka_nitrogen": nitrogen, "conjugate_acid": acid, "phase": phase, "note": notes}
    return Prediction(pd.DataFrame(results | {"error": rows["error"]}), mols, molecule, reading)


def _how_taken(text: str, name: str) -> str:
    has_charges = "." in text or ("[" in text and text.count("+") != text.count("-]"))
    notes = [f"taken as {name}" * bool(name), "predicted as the neutral parent" * has_charges]
    return "; ".join(filter(None, notes))


def _site(mol: Chem.Mol, atom: int) -> tuple[str, str]:
    if atom < 0:
        return "", ""
    return f"{nitrogen_kind(mol, atom)}, atom {atom}", conjugate_acid(mol, atom)


def _joined(*notes: Iterable[str]) -> list[str]:
    return ["; ".join(filter(None, parts)) for parts in zip(*notes, strict=True)]
