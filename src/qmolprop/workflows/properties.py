"""`qmolprop predict` with the shipped model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from qmolprop.chem.amines import conjugate_acid
from qmolprop.chem.ionisation import base_kind
from qmolprop.chem.standardise import PARENT_TAUTOMER
from qmolprop.datasets.handbook_values import handbook_values
from qmolprop.errors import check_choice
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.tables.pipeline import RowPipeline
from qmolprop.tables.rows import Rows
from qmolprop.tables.sources import Molecules, TableSource, as_source
from qmolprop.tables.streaming import TableJob
from qmolprop.tables.writing import join_results
from qmolprop.uncertainty.estimates import Estimate
from qmolprop.workflows.evidence import atom_names, check_neighbours, row_titles, without_numbering

if TYPE_CHECKING:
    from qmolprop.pretrained.properties.predictor import Queries

UNITS = ("default", "si")
_TEMPERATURE = replace(TEMPERATURE, highest=1000)
_NO_BASE = "no pKa: no nitrogen can take a proton"


class Prediction(NamedTuple):
    """The result columns and, for further work, the `queries` of the usable rows, if any."""

    results: dict[str, Any]
    queries: Queries | None


def predict_properties(
    smiles: Molecules,
    *,
    temperature_K: float | str | None = None,
    sites: bool = False,
    units: str = "default",
    neighbours: int = 0,
    head: str = "default",
    noise: str | None = None,
    smiles_column: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Return pKa values and physical properties, with 90% intervals and any handbook values.

    Every row comes back, in order, with values or the reason in `error`, beside its own columns.

    Parameters
    ----------
    smiles : SMILES, names, CAS numbers or trade abbreviations, or a table of them.
    temperature_K : 298.15 by default; "40C" is read too. A table's own column overrides it.
    sites : Give a line for each basic or acidic site, with its pKa.
    units : `si` gives plain SI values, and constants for Antoine's and Andrade's equations.
    neighbours : Add this many similar measured molecules a property. It downloads their tables.
    head, noise : `quantum` reads the same embedding with quantum heads, under a device's noise.
    n_jobs : Processes for a long input: by default one a core, up to four.
    """
    query = PropertyQuery(sites, units, neighbours, head, noise)
    job = property_job(as_source(smiles), smiles_column, temperature_K, query)
    return pd.concat(job.results(n_jobs))


@dataclass(frozen=True)
class PropertyQuery:
    """What to report. The fields are the arguments of `predict_properties`."""

    sites: bool = False
    units: str = "default"
    neighbours: int = 0
    head: str = "default"
    noise: str | None = None

    def __post_init__(self) -> None:
        check_choice("units", self.units, UNITS)
        check_neighbours(self.neighbours)


def property_job(
    source: TableSource,
    smiles_column: str | None,
    temperature_K: float | str | None,
    query: PropertyQuery,
) -> TableJob:
    """Return the work of `predict_properties`, to be done piece by piece."""
    temperature_K = TEMPERATURE.default if temperature_K is None else temperature_K
    pipeline = property_pipeline(source, smiles_column, temperature_K)
    if query.neighbours:
        from qmolprop.workflows.property_neighbours import measurements

        measurements()  # so that no two workers build them
    return TableJob(PropertyTable(pipeline, query), source, "%.6g")


def property_pipeline(
    source: TableSource, smiles_column: str | None, temperature_K: float | str
) -> RowPipeline:
    """Return the pipeline of the shipped model. Rows that give no temperature get this one."""
    fallbacks = {TEMPERATURE.name: _TEMPERATURE.read_option(temperature_K)}
    return RowPipeline(
        source, smiles_column, PARENT_TAUTOMER, conditions=[_TEMPERATURE], fallbacks=fallbacks
    )


@dataclass(frozen=True)
class PropertyTable:
    """Turns a piece of input into its results."""

    pipeline: RowPipeline
    query: PropertyQuery

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        # Torch is imported here, so that a process that only hands out the pieces stays small.
        from qmolprop.pretrained.heads import Head
        from qmolprop.workflows import si_units

        query, given = self.query, without_numbering(chunk)
        rows, head = self.pipeline(given), Head.named(query.head, query.noise)
        results, queries = predict_rows(self.pipeline, rows, query.head, query.noise)
        last = {name: results.pop(name) for name in ("note", "error")}
        if query.neighbours:
            from qmolprop.workflows.property_neighbours import neighbour_columns

            results |= neighbour_columns(rows, queries, results, query.neighbours)
        if query.units == "si":
            results = si_units.converted(results) | si_units.equations(rows, queries, head)
        table = pd.DataFrame(results | last)
        if query.sites:
            from qmolprop.workflows.property_sites import ATOM_INDEX, site_lines

            sites = site_lines(rows, queries, atom_names(rows, chunk), head).drop(
                columns=ATOM_INDEX
            )
            given, table = given.iloc[sites.index], table.iloc[sites.index]
            table = pd.concat([table.iloc[:, :1], sites, table.iloc[:, 1:]], axis=1)
        return join_results(given, table)

    def draw(self, chunk: pd.DataFrame, kind: str) -> bytes:
        """Return one `svg` or `png` picture of the molecules' sites."""
        from qmolprop.pretrained.heads import Head
        from qmolprop.reports.molecule_picture import DrawnMolecule, Legend, draw_marked
        from qmolprop.workflows.property_sites import site_lines, site_marks

        rows, titles = self.pipeline(without_numbering(chunk)), row_titles(chunk, self.pipeline)
        head, names = Head.named(self.query.head, self.query.noise), atom_names(rows, chunk)
        sites = site_lines(rows, predict_rows(self.pipeline, rows).queries, names, head)
        drawn = [
            DrawnMolecule(titles[at], own, site_marks(sites.loc[[at]]), rows.notes()[at])
            for at, own in names.items()
        ]
        footer = "Each site's own pKa in water at 25 °C. A base's is that of its conjugate acid."
        return draw_marked(drawn, Legend("pKa at 25 °C", 4, "first", footer), kind)


def predict_rows(
    pipeline: RowPipeline, rows: Rows, head: str = "default", noise: str | None = None
) -> Prediction:
    """Run the shipped model on a piece that the pipeline has prepared."""
    from qmolprop.pretrained.heads import Head
    from qmolprop.pretrained.properties.network import BASE
    from qmolprop.pretrained.properties.predictor import Queries, phases, shipped_property_predictor

    model, chosen_head = shipped_property_predictor(), Head.named(head, noise)
    usable, kelvin = rows.is_usable, rows.numbers[TEMPERATURE.name]
    mols = [molecule.mol for molecule in rows.molecules]
    queries, estimates = None, {p.name: Estimate.empty() for p in model.reported}
    nitrogens, acids = [""] * (len(mols) + 1), [""] * (len(mols) + 1)  # the last is for errors
    if mols:
        queries = Queries(model.embed(mols), rows.molecule_numbers[usable], kelvin[usable])
        estimates = model.estimate(queries, chosen_head)
        for number, atom in enumerate(queries.embedding.parts[BASE].strongest_atoms().tolist()):
            if atom >= 0:
                nitrogens[number] = f"{base_kind(mols[number], atom)}, atom {atom}"
                acids[number] = conjugate_acid(mols[number], atom)
    estimates = {name: estimate.spread(usable) for name, estimate in estimates.items()}
    phase = np.where(usable, phases({n: e.values for n, e in estimates.items()}, kelvin), "")
    nitrogen = [nitrogens[number] for number in rows.molecule_numbers]
    measured = handbook_values(mols, rows.molecule_numbers, kelvin)
    results = {
        "predicted_smiles": [row.molecule.smiles if row.molecule else "" for row in rows.lines],
        **pipeline.numbers.condition_values(rows),
    }
    for name, estimate in estimates.items():
        results |= estimate.columns(name)
        if name in measured:
            results[f"{name}_measured"], results[f"{name}_measured_source"] = measured[name]
    results |= {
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
    return Prediction(results, queries)
