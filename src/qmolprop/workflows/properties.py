"""`qmolprop predict` with the shipped model."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from qmolprop.chem.amines import conjugate_acid, nitrogen_kind
from qmolprop.chem.standardise import NEUTRAL_PARENT
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.rows import Rows
from qmolprop.tables.sources import Molecules, TableSource, as_source
from qmolprop.tables.streaming import TableJob
from qmolprop.tables.writing import join_results
from qmolprop.uncertainty.estimates import Estimate, estimate_columns

if TYPE_CHECKING:
    from qmolprop.pretrained.properties.embedding import MoleculeEmbedding

_TEMPERATURE = replace(TEMPERATURE, highest=1000)
_NO_BASE = "no pKa: no nitrogen can take a proton"


class Prediction(NamedTuple):
    """The result columns, and for further work, what the networks made of `rows.molecules`."""

    results: dict[str, Any]
    embedding: MoleculeEmbedding | None


def predict_properties(
    smiles: Molecules,
    *,
    temperature_K: float | str | None = None,
    head: str = "default",
    noise: str | None = None,
    smiles_column: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return pKa, viscosity, vapour pressure, boiling and melting point, with 90% intervals.

    Molecules are SMILES, names, CAS numbers or trade abbreviations. Every row comes back, in order,
    with values or the reason in `error`. A table's temperature column overrides the argument
    (298.15 by default; "40C" is read too), and its other columns are passed through.
    `head="quantum"` reads the same embedding with quantum heads, under the `noise` of a named
    device. Long inputs use `n_jobs` processes: by default one a core, up to four.
    """
    job = property_job(as_source(smiles), smiles_column, temperature_K, head=head, noise=noise)
    return pd.concat(job.results(n_jobs))


def property_job(
    source: TableSource,
    smiles_column: str | None,
    temperature_K: float | str | None,
    *,
    head: str,
    noise: str | None,
) -> TableJob:
    """Return the work of `predict_properties`, to be done piece by piece."""
    temperature_K = TEMPERATURE.default if temperature_K is None else temperature_K
    pipeline = property_pipeline(source, smiles_column, temperature_K)
    return TableJob(partial(_property_table, pipeline, head, noise), source, "%.6g")


def property_pipeline(
    source: TableSource, smiles_column: str | None, temperature_K: float | str
) -> RowPipeline:
    """Return the pipeline of the shipped model. Rows that give no temperature get this one."""
    fallbacks = {TEMPERATURE.name: _TEMPERATURE.read_option(temperature_K)}
    return RowPipeline(
        source, smiles_column, NEUTRAL_PARENT, conditions=[_TEMPERATURE], fallbacks=fallbacks
    )


def predict_rows(
    pipeline: RowPipeline, rows: Rows, head: str = "default", noise: str | None = None
) -> Prediction:
    """Run the shipped model on a piece that the pipeline has prepared."""
    # Torch is imported here, so that a process that only hands out the pieces stays small.
    from qmolprop.pretrained.heads import Head
    from qmolprop.pretrained.properties.embedding import PropertyInputs
    from qmolprop.pretrained.properties.predictor import Queries, phases, shipped_property_predictor

    model, chosen_head = shipped_property_predictor(), Head.named(head, noise)
    usable, kelvin = rows.is_usable, rows.numbers[TEMPERATURE.name]
    mols = [molecule.mol for molecule in rows.molecules]
    embedding, estimates = None, {p.name: Estimate.empty() for p in model.properties}
    nitrogens, acids = [""] * (len(mols) + 1), [""] * (len(mols) + 1)  # the last is for errors
    if mols:
        embedding = model.embed(PropertyInputs.of(mols))
        queries = Queries(embedding, rows.molecule_numbers[usable], kelvin[usable])
        estimates = model.estimate(queries, chosen_head)
        for number, atom in enumerate(embedding.most_basic_atom.tolist()):
            if atom >= 0:
                nitrogens[number] = f"{nitrogen_kind(mols[number], atom)}, atom {atom}"
                acids[number] = conjugate_acid(mols[number], atom)
    estimates = {name: estimate.spread(usable) for name, estimate in estimates.items()}
    phase = np.where(usable, phases({n: e.values for n, e in estimates.items()}, kelvin), "")
    nitrogen = [nitrogens[number] for number in rows.molecule_numbers]
    results = {
        "predicted_smiles": [row.molecule.smiles if row.molecule else "" for row in rows.lines],
        **pipeline.numbers.condition_values(rows),
        **estimate_columns(estimates),
        "pka_nitrogen": nitrogen,
        "conjugate_acid": [acids[number] for number in rows.molecule_numbers],
        "phase": phase,
        "note": rows.notes(
            ["" if name else _NO_BASE for name in nitrogen],
            [f"probably {p} at this temperature" if p != "liquid" else "" for p in phase],
            with_names=True,
        ),
        "error": rows.errors,
    }
    return Prediction(results, embedding)


def _property_table(
    pipeline: RowPipeline, head: str, noise: str | None, chunk: pd.DataFrame
) -> pd.DataFrame:
    prediction = predict_rows(pipeline, pipeline(chunk), head, noise)
    return join_results(chunk, pd.DataFrame(prediction.results))
