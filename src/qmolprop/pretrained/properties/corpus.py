"""What the property network learns from: every property's data sets, as one long table."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from qmolprop import progress
from qmolprop.chem.molecules import skeleton
from qmolprop.chem.standardise import PARENT_TAUTOMER, standardise
from qmolprop.datasets.registry import DATASETS, curated_dataset
from qmolprop.errors import InputError
from qmolprop.parallel import run_jobs
from qmolprop.pretrained.properties.table import (
    LIQUID_PRESSURE,
    MELTING_POINT,
    VAPOR_PRESSURE,
    Property,
)
from qmolprop.tables.conditions import TEMPERATURE
from qmolprop.units import CELSIUS_ZERO_K


def property_corpus(properties: Sequence[Property]) -> pd.DataFrame:
    """Return a line for each measured `value` of a `target`, with its `dataset` and `weight`.

    Molecules are standardised, and numbered in `molecule`. A tautomer can have another InChI, so
    `given_skeleton` keeps that of the data set.
    """
    sources = [(p.name, name, weight) for p in properties for name, weight in p.datasets.items()]
    parts = run_jobs([partial(_lines, *source) for source in sources], batch_size=1)
    table = pd.concat(progress.track(parts, "Data sets", len(sources)), ignore_index=True)
    table = table.reindex(columns=table.columns.union([TEMPERATURE.name], sort=False))
    table = table.fillna({TEMPERATURE.name: TEMPERATURE.default})
    return table.assign(molecule=pd.factorize(table["smiles"])[0])


def as_reported(corpus: pd.DataFrame) -> pd.DataFrame:
    """Count a liquid's pressure as the vapour pressure, unless it is known to be supercooled."""
    melting = corpus[corpus["target"] == MELTING_POINT].groupby("molecule")["value"].median()
    is_solid = corpus[TEMPERATURE.name] - CELSIUS_ZERO_K < corpus["molecule"].map(melting)
    is_stable = (corpus["target"] == LIQUID_PRESSURE) & ~is_solid
    return corpus.assign(target=corpus["target"].mask(is_stable, VAPOR_PRESSURE))


def thinned(corpus: pd.DataFrame, n_points: int) -> pd.DataFrame:
    """Keep at most so many of a molecule's values of each target, spread over the temperatures."""
    table = corpus.sort_values(TEMPERATURE.name, kind="stable")
    curves = table.groupby(["molecule", "target"])["value"]
    stretch = curves.cumcount() * n_points // curves.transform("size")
    stretches = table.groupby(["molecule", "target", stretch])["value"]
    return table[stretches.cumcount() == stretches.transform("size") // 2]


def _lines(target: str, dataset: str, weight: float) -> pd.DataFrame:
    table = curated_dataset(dataset).table
    table = table.rename(columns={DATASETS[dataset].target: "value", "skeleton": "given_skeleton"})
    keys = table.drop_duplicates("smiles").set_index("smiles")["given_skeleton"]
    forms = {smiles: _standard(smiles, key) for smiles, key in keys.items()}
    table[["smiles", "skeleton"]] = table["smiles"].map(forms).tolist()
    return table.dropna(subset="smiles").assign(target=target, dataset=dataset, weight=weight)


def _standard(smiles: str, key: str) -> tuple[str | None, str]:
    """Return the SMILES that the model reads, if there is one, and its skeleton."""
    try:
        molecule = standardise(smiles, PARENT_TAUTOMER)
    except InputError:
        return None, key
    return molecule.smiles, key if molecule.smiles == smiles else skeleton(molecule.mol)
