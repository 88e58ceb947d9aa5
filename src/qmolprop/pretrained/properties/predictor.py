"""The property model: one network, and each property's interval and domain."""

import copy
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from rdkit import Chem
from torch import Tensor

from qmolprop.chem.standardise import PARENT_TAUTOMER, RULES
from qmolprop.errors import check_choice
from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.heads import set_noise
from qmolprop.nn.training import predict
from qmolprop.pretrained.heads import DEFAULT_HEAD, Head
from qmolprop.pretrained.properties.embedding import MoleculeEmbedding, Part
from qmolprop.pretrained.properties.laws import Laws
from qmolprop.pretrained.properties.network import (
    ACID,
    BASE,
    KIND,
    PKA_SCALE,
    SITE_KINDS,
    WHOLE,
    PropertyNetwork,
    property_rows,
)
from qmolprop.pretrained.properties.protonation import Repulsion, pka_at, protonation_enthalpies
from qmolprop.pretrained.properties.table import (
    BOILING_POINT,
    MELTING_POINT,
    PKA,
    SECOND_PROTON,
    STRONGEST_ACID,
    STRONGEST_BASE,
    VANT_HOFF,
    Property,
)
from qmolprop.pretrained.shipped import load_shipped
from qmolprop.uncertainty.devices import device_errors
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.estimates import Estimate, Estimates, first_flags
from qmolprop.uncertainty.intervals import ScaledInterval
from qmolprop.uncertainty.neighbours import nearest_distances
from qmolprop.units import CELSIUS_ZERO_K, ROOM_TEMPERATURE_K

Values = dict[str, NDArray[np.float64]]  # by property
Outputs = dict[int, Tensor]  # by kind, as `Part.outputs`

DISTANCE = "distance"  # the measure of how far the nearest measured molecule is
SPACES = {WHOLE: "physical", BASE: "basicity", ACID: "acidity"}  # that distances are measured in
_USUAL_SIZE = 12
_WORDINGS = {
    DISTANCE: "unlike the molecules with a measured value",
    "value": "outside {lowest:g} to {highest:g}, which is what water can show",
    "temperature_K": "no measurements outside {lowest:.0f} to {highest:.0f} K",
    "superheat_K": "over {highest:g} K above the boiling point",
    "is_solid": "probably solid at this temperature",
}
_WHY_NO_VALUE = {
    STRONGEST_BASE: "no basic site",
    SECOND_PROTON: "no second basic site",
    STRONGEST_ACID: "no acidic site",
}
# No measurement checks the heats of protonation, so the interval grows by this share of a change.
_ENTHALPY_DOUBT = 0.15


@dataclass(frozen=True)
class Queries:
    """Pairs of a molecule of `embedding` and a temperature."""

    embedding: MoleculeEmbedding
    molecule: NDArray[np.int64]
    temperature_K: NDArray[np.float64]


@dataclass
class PropertyPredictor:
    """Predicts `properties` for molecules that the rule `standardisation` has prepared."""

    properties: list[Property]
    width: int
    n_layers: int
    standardisation: str = PARENT_TAUTOMER

    def __post_init__(self) -> None:
        check_choice("standardisation", self.standardisation, RULES)
        self.laws = Laws(self.properties)
        self.reported = [p for p in self.properties if not p.is_side]
        self.calibrated = [p for p in self.reported if p.law != VANT_HOFF]
        self.site_properties = {
            SITE_KINDS[p.law]: p for p in self.properties if p.law in SITE_KINDS
        }
        self.network_: Any
        self.repulsion_: Repulsion
        self.seen_: NDArray[np.uint32]  # the `skeleton_hashes` of the measured molecules
        self.projections_: dict[str, NDArray[np.float32]]  # by space, to a few components
        self.known_: dict[str, NDArray[np.float16]]  # by property, its molecules so projected
        # Nothing calibrates a measured molecule's own distance of 0, so it counts as this.
        self.least_distances_: dict[str, float]
        self.domains_: dict[str, Domain]
        self.intervals_: dict[str, dict[str, ScaledInterval]]  # by head, then by property

    def build(self) -> torch.nn.Module:
        """Return the untrained network."""
        return PropertyNetwork(self.properties, self.width, self.n_layers)

    def embed(self, mols: Iterable[Chem.Mol]) -> MoleculeEmbedding:
        """Run the network."""
        return self.embed_rows(property_rows(mols))

    def embed_rows(self, rows: GraphRows) -> MoleculeEmbedding:
        """Run the network on `property_rows`."""
        network, parts = self.network_, {}
        reading = network.split(torch.from_numpy(predict(network, rows)))
        for kind in (WHOLE, *self.site_properties):
            own = np.flatnonzero(rows.descriptors[:, KIND] == kind)
            columns = [n for n, p in enumerate(network.properties) if kind_of(p) == kind]
            outputs = reading.outputs[own][:, network.output_columns(kind)]
            disagreements = reading.disagreements[own][:, columns].clamp(min=0)
            parts[kind] = Part(kind, rows[own], reading.vectors[own], outputs, disagreements)
        return MoleculeEmbedding(replace(parts[WHOLE].rows, sites=None), parts)

    def values(self, queries: Queries, head: Head = DEFAULT_HEAD) -> Values:
        """Return each property's values. A pKa is NaN for a molecule with no such site."""
        return self._values(queries, self.outputs(queries.embedding, head))

    def estimate(self, queries: Queries, head: Head = DEFAULT_HEAD) -> Estimates:
        """Return each reported property's values, intervals and flags."""
        outputs = self.outputs(queries.embedding, head)
        values, distances = self._values(queries, outputs), self.distances(queries)
        features = self.uncertainty_features(queries, distances)
        rows, measures = queries.embedding.molecules[queries.molecule], _measures(queries, values)
        errors, estimates = device_errors(values, lambda: self.values(queries, head)), {}
        for p in self.calibrated:
            half_widths = self.intervals_[head.name][p.name].half_widths(features[p.name])
            half_widths += errors[p.name]
            if p.extrapolation_share:
                calibrated_K = queries.temperature_K.clip(*p.limits["temperature_K"])
                nearest = self._law_values(outputs[WHOLE][queries.molecule], calibrated_K)
                half_widths += p.extrapolation_share * np.abs(values[p.name] - nearest[p.name])
            own = {DISTANCE: distances[p.name], "value": values[p.name]}
            flags = self.domains_[p.name].flags(rows, measures | own, _WORDINGS)
            flags[np.isnan(values[p.name])] = _WHY_NO_VALUE.get(p.law)
            estimates[p.name] = Estimate(values[p.name], half_widths, flags)
        for p in self.reported:
            if p.law == VANT_HOFF:
                estimates[p.name] = self._warmed(p, values[p.name], estimates[PKA], measures)
        return {p.name: estimates[p.name] for p in self.reported}

    def estimate_sites(self, embedding: MoleculeEmbedding, kind: int, head: Head) -> Estimate:
        """Return each site's own pKa at 25 C. It is judged as its molecule's only one would be."""
        part, p = embedding.parts[kind], self.site_properties[kind]
        if not len(part.rows):
            return Estimate.empty()

        def predict_sites(head: Head = head) -> Values:
            return {p.name: self.site_pkas(self.outputs(embedding, head), kind).numpy()}

        values, molecule = predict_sites(), part.rows.graph
        points = part.vectors.numpy() @ self.projections_[SPACES[kind]]
        distances = nearest_distances(points, self.known_[p.name])
        disagreements = p.error_unit * part.disagreements.numpy()[:, 0]
        centres = predict_sites(DEFAULT_HEAD)[p.name]
        features = self._terms(p, embedding, molecule, distances, disagreements, centres)
        half_widths = self.intervals_[head.name][p.name].half_widths(features)
        half_widths += device_errors(values, predict_sites)[p.name]
        measures = {DISTANCE: distances, "value": values[p.name]}
        flags = self.domains_[p.name].flags(embedding.molecules[molecule], measures, _WORDINGS)
        return Estimate(values[p.name], half_widths, flags)

    def structure_flags(self, embedding: MoleculeEmbedding, name: str) -> NDArray[np.object_]:
        """Return why each molecule is outside a property's domain, whatever the temperature."""
        domain = self.domains_[name]
        distances = nearest_distances(self.project(embedding, WHOLE), self.known_[name])
        domain = replace(domain, ranges={DISTANCE: domain.ranges[DISTANCE]})
        return domain.flags(embedding.molecules, {DISTANCE: distances}, _WORDINGS)

    @torch.no_grad()
    def outputs(self, embedding: MoleculeEmbedding, head: Head = DEFAULT_HEAD) -> Outputs:
        """Return what this head reads from each part's vectors."""
        if not head.is_quantum:
            return {kind: part.outputs for kind, part in embedding.parts.items()}
        network, outputs = self.network_, {}
        for kind, part in embedding.parts.items():
            heads = copy.deepcopy(network.quantum_heads_of(kind))
            set_noise(heads, head.noise)
            outputs[kind] = part.outputs
            if len(part.rows):
                outputs[kind] = heads(part.vectors) + network.bulk_outputs(part.rows, kind)
        return outputs

    def site_pkas(self, outputs: Outputs, kind: int) -> Tensor:
        """Return the pKa of each site of this kind, at 25 C."""
        return self.site_properties[kind].usual + PKA_SCALE * outputs[kind][:, 0].double()

    def project(self, embedding: MoleculeEmbedding, kind: int) -> NDArray[np.float32]:
        """Return the molecules in the components that distances are measured in."""
        part = embedding.parts[kind]
        projection = torch.tensor(self.projections_[SPACES[kind]])
        return part.by_molecule(part.vectors @ projection).numpy()

    def distances(self, queries: Queries) -> Values:
        """Return how far the nearest molecule with a measurement of each property is."""
        points = {kind: self.project(queries.embedding, kind) for kind in queries.embedding.parts}
        return {
            p.name: nearest_distances(points[kind_of(p)], self.known_[p.name])[queries.molecule]
            for p in self.calibrated
        }

    def uncertainty_features(self, queries: Queries, distances: Values) -> Values:
        """Return each property's `(rows, 6)` terms that an interval's scale is made of."""
        centres, disagreements = self._consensus(queries)
        return {
            p.name: self._terms(
                p,
                queries.embedding,
                queries.molecule,
                *(each[p.name] for each in (distances, disagreements, centres)),
            )
            for p in self.calibrated
        }

    def _terms(
        self,
        p: Property,
        embedding: MoleculeEmbedding,
        molecule: NDArray,
        distances: NDArray,
        disagreements: NDArray,
        values: NDArray,
    ) -> NDArray[np.float64]:
        distances = distances.clip(min=self.least_distances_[p.name])
        excess_size = np.log(embedding.molecules.sizes[molecule] / _USUAL_SIZE).clip(min=0)
        extremeness = np.abs(values - values.clip(*p.easiest))
        is_base = np.isin(molecule, embedding.parts[BASE].rows.graph)
        terms = distances, disagreements, excess_size, extremeness, is_base
        return np.column_stack([*terms, np.ones(len(molecule))])

    def _consensus(self, queries: Queries) -> tuple[Values, Values]:
        """Return the default head's values, and how far the teachers would disagree on them."""
        by_kind = {
            kind: part.by_molecule(part.disagreements).double().numpy()[queries.molecule]
            for kind, part in queries.embedding.parts.items()
        }
        columns = {p.name: column for column, p in enumerate(self.laws.properties)}
        return self.values(queries), {
            p.name: p.error_unit * by_kind[kind_of(p)][:, columns.get(p.name, 0)]
            for p in self.calibrated
        }

    def _values(self, queries: Queries, outputs: Outputs) -> Values:
        parts, molecule = queries.embedding.parts, queries.molecule
        found = self._law_values(outputs[WHOLE][molecule], queries.temperature_K)
        for kind, p in self.site_properties.items():
            found[p.name] = parts[kind].combined(self.site_pkas(outputs, kind)).numpy()[molecule]
        bases, pkas = parts[BASE], self.site_pkas(outputs, BASE)
        for p in self.properties:
            if p.law == SECOND_PROTON:
                second = self.repulsion_.second_pkas(bases.rows, pkas, bases.combined(pkas))
                found[p.name] = second.numpy()[molecule]
            elif p.law == VANT_HOFF:
                enthalpies = torch.tensor(protonation_enthalpies(bases.rows, pkas.numpy()))
                mean = bases.by_molecule(enthalpies[:, None]).numpy()[molecule, 0]
                found[p.name] = pka_at(queries.temperature_K, found[PKA], mean)
        return found

    def _law_values(self, law_inputs: Tensor, temperature_K: NDArray) -> Values:
        found = self.laws.values(law_inputs.double(), torch.tensor(temperature_K))
        return {name: values.numpy() for name, values in found.items()}

    def _warmed(self, p: Property, values: NDArray, pka: Estimate, measures: Values) -> Estimate:
        """Give the pKa at another temperature its interval and flags."""
        limits = replace(self.domains_[PKA], ranges=p.limits)
        wordings = {"temperature_K": "water is no liquid, or too hot for the estimate"}
        flags = first_flags(pka.flags, limits.range_flags(len(values), measures, wordings))
        half_widths = pka.half_widths + _ENTHALPY_DOUBT * np.abs(values - pka.values)
        return Estimate(values, half_widths, flags)


def kind_of(p: Property) -> int:
    """Return the kind of row that a property is read from."""
    return BASE if p.law in (SECOND_PROTON, VANT_HOFF) else SITE_KINDS.get(p.law, WHOLE)


def skeleton_hashes(skeletons: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(key.encode()) for key in skeletons], dtype=np.uint32)


def phases(values: Values, temperature_K: NDArray) -> NDArray[np.str_]:
    """Return the likeliest phase at one atmosphere."""
    celsius = temperature_K - CELSIUS_ZERO_K
    conditions = [celsius > values[BOILING_POINT], celsius < values[MELTING_POINT]]
    return np.select(conditions, ["gas", "solid"], "liquid")


def shipped_property_predictor() -> PropertyPredictor:
    """Return the model inside the package."""
    return load_shipped("properties")


def _measures(queries: Queries, values: Values) -> Values:
    """Return what a property's `limits` can name, besides its own `value`."""
    kelvin = queries.temperature_K
    superheat_K = kelvin - CELSIUS_ZERO_K - values[BOILING_POINT]
    return {
        "temperature_K": kelvin,
        "is_solid": (phases(values, kelvin) == "solid").astype(float),
        # Gases have measured pressures up to room temperature, however far above boiling that is.
        "superheat_K": np.where(kelvin > ROOM_TEMPERATURE_K, superheat_K, 0),
    }
