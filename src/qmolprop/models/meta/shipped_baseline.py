"""A shipped property as the baseline of a user's own model."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qmolprop.chem.standardise import standardise
from qmolprop.errors import InputError
from qmolprop.features.graph_rows import GraphRows
from qmolprop.pretrained.properties.predictor import PropertyPredictor, Queries
from qmolprop.uncertainty.estimates import Estimate, first_flags
from qmolprop.units import ROOM_TEMPERATURE_K


@dataclass(frozen=True)
class ShippedTarget:
    """The property `name`, at one temperature or at that in a column of the descriptors."""

    name: str
    temperature_K: float = ROOM_TEMPERATURE_K
    temperature_column: int | None = None

    def estimate(self, model: PropertyPredictor, rows: GraphRows) -> Estimate:
        """Return what `predict` would for each row's molecule. Some may have no value."""
        assert rows.graphs.smiles is not None
        graphs, molecule = np.unique(rows.graph, return_inverse=True)
        mols, problems = [], np.full(len(graphs), "", dtype=object)
        for number, smiles in enumerate(rows.graphs.smiles[graphs]):
            try:
                mols.append(standardise(smiles, model.standardisation).mol)
            except InputError as error:
                problems[number] = str(error)
        is_read, found = (problems == "")[molecule], Estimate.empty()
        if mols:
            places = (np.cumsum(problems == "") - 1)[molecule]
            queries = Queries(model.embed(mols), places[is_read], self._kelvin(rows)[is_read])
            found = model.estimate(queries)[self.name]
        found = found.spread(is_read)
        return replace(found, flags=first_flags(problems[molecule], found.flags))

    def _kelvin(self, rows: GraphRows) -> NDArray[np.float64]:
        if self.temperature_column is None:
            return np.full(len(rows), self.temperature_K)
        return rows.descriptors[:, self.temperature_column].astype(np.float64)
