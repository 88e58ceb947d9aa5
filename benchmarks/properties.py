"""The shipped property model against data that it never trained on.

    python -m benchmarks.properties [HELD_OUT_MODEL]

Vapour pressures come from Poling's Antoine constants in `chemicals`, inside their stated ranges,
and viscosities from Chew's table. Many of their molecules have other values in training. With
the `properties-held-out` folder of a rebuild, only molecules that it has never seen are scored.
"""

import sys

import numpy as np
import pandas as pd
from chemicals.identifiers import get_pubchem_db
from chemicals.vapor_pressure import Psat_data_AntoinePoling

import qmolprop
from benchmarks.timing import header, row
from qmolprop.chem.molecules import parse
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.datasets.registry import curated_dataset
from qmolprop.datasets.splits import fixed_folds
from qmolprop.pretrained.properties.embedding import PropertyInputs
from qmolprop.pretrained.properties.predictor import Queries, shipped_property_predictor

VISCOSITY, PRESSURE = "viscosity_log10_cP", "vapor_pressure_log10_mmHg"


def antoine(kelvin):
    table = Psat_data_AntoinePoling.query("Tmin <= @kelvin <= Tmax")
    entries = map(get_pubchem_db().search_CAS, table.index)
    values = {
        "smiles": [entry.smiles if entry else None for entry in entries],
        "temperature_K": kelvin,
        PRESSURE: table["A"] - table["B"] / (kelvin + table["C"]) - np.log10(133.322),
    }
    return curate_measurements(Curated(pd.DataFrame(values)), PRESSURE, 1).table


def score(name, model, table, target, unseen_only):
    table = table[fixed_folds(table["skeleton"]) == 0] if unseen_only else table
    molecule, distinct = pd.factorize(table["smiles"])
    embedding = model.embed(PropertyInputs.of([parse(smiles) for smiles in distinct]))
    found = model.estimate(Queries(embedding, molecule, table["temperature_K"].to_numpy()))[target]
    errors = np.abs(found.values - table[target].to_numpy())
    covered = errors <= found.half_widths
    row(name, len(distinct), np.median(errors), errors.mean(), f"{covered.mean():.0%}")


def main(held_out=None):
    model = qmolprop.load(held_out) if held_out else shipped_property_predictor()
    header("Values", "Molecules", "Median error", "MAE", "Coverage")
    for celsius in (40, 120):
        table = antoine(celsius + 273.15)
        score(f"Vapour pressure, {celsius} °C", model, table, PRESSURE, held_out)
    chew = curated_dataset("viscosity").table
    for name, low, high in (("under 15", 0, 288), ("15 to 55", 288, 328), ("over 55", 328, 999)):
        table = chew[chew["temperature_K"].between(low, high)]
        score(f"Viscosity, {name} °C", model, table, VISCOSITY, held_out)


if __name__ == "__main__":
    main(*sys.argv[1:])
