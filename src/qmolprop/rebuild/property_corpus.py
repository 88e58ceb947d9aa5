"""What the property networks learn from: the table of each property, and their training sets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.datasets.pka import ACID_PKA
from qmolprop.datasets.splits import fixed_folds
from qmolprop.features.graph_rows import GraphRows, Sites
from qmolprop.lazy import import_name
from qmolprop.pretrained.properties.embedding import PropertyInputs
from qmolprop.pretrained.properties.predictor import PropertyPredictor
from qmolprop.pretrained.properties.table import Property
from qmolprop.tables.conditions import TEMPERATURE


class TrainingSet(NamedTuple):
    """A member's rows, with the line of the corpus that each comes from."""

    inputs: GraphRows
    targets: NDArray[np.float32]
    line: NDArray[np.int64]


def property_corpus(properties: Sequence[Property]) -> pd.DataFrame:
    """Return a line for each molecule and temperature, with gaps, `molecule` and `held_out`."""
    tables = [import_name(p.loader)().table for p in properties]
    table = pd.concat(tables).fillna({TEMPERATURE.name: TEMPERATURE.default})
    table = table.groupby(["smiles", "skeleton", TEMPERATURE.name], as_index=False).first()
    return table.assign(
        molecule=pd.factorize(table["smiles"])[0], held_out=fixed_folds(table["skeleton"]) == 0
    )


def basicity_set(corpus: pd.DataFrame, inputs: PropertyInputs, pka: Property) -> TrainingSet:
    """Give each nitrogen a row, and a molecule's values to its first.

    An acid with no basic nitrogen gets a row at its first atom, which only the acid head reads.
    """
    assert inputs.nitrogens.sites is not None
    targets = [pka.name, ACID_PKA]
    nitrogens = pd.DataFrame(
        {"molecule": inputs.nitrogens.graph, "atom": inputs.nitrogens.sites.index}
    )
    table = corpus[["molecule", *targets]].dropna(how="all", subset=targets)
    table = table.reset_index(names="line").merge(nitrogens, how="left").fillna({"atom": 0})
    values = table[targets].mask(table["line"].duplicated(), axis=0).to_numpy(np.float32)
    rows = GraphRows.of(inputs.molecules.graphs, table["molecule"], Sites.at_atoms(table["atom"]))
    return TrainingSet(rows, (values - pka.usual) / pka.error_unit, table["line"].to_numpy())


def physical_set(
    corpus: pd.DataFrame, inputs: PropertyInputs, model: PropertyPredictor
) -> TrainingSet:
    """Give each line a row, whose last descriptor is its temperature."""
    properties = model.laws.properties
    table = corpus.dropna(how="all", subset=[p.name for p in properties])
    rows = model.scaled(inputs.molecules)[table["molecule"].to_numpy()]
    rows = rows.with_descriptors(np.column_stack([rows.descriptors, table[TEMPERATURE.name]]))
    targets = np.column_stack([table[p.name] / p.error_unit for p in properties])
    return TrainingSet(rows, targets.astype(np.float32), table.index.to_numpy())
