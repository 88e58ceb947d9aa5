"""The property model: two ensembles, and each property's interval and domain."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qmolprop.chem.standardise import NEUTRAL_PARENT, RULES
from qmolprop.errors import check_choice
from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.heads import set_noise
from qmolprop.pretrained.heads import DEFAULT_HEAD, Head
from qmolprop.pretrained.properties import networks
from qmolprop.pretrained.properties.embedding import (
    EnsembleOutput,
    MoleculeEmbedding,
    PropertyInputs,
    run_on_nitrogens,
    run_on_rows,
)
from qmolprop.pretrained.properties.laws import Laws
from qmolprop.pretrained.properties.table import STRONGEST_SITE, Property
from qmolprop.pretrained.shipped import load_shipped
from qmolprop.uncertainty.devices import device_errors
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.estimates import Estimate, Estimates
from qmolprop.uncertainty.intervals import ScaledInterval
from qmolprop.uncertainty.neighbours import nearest_distances
from qmolprop.units import CELSIUS_ZERO_K, ROOM_TEMPERATURE_K

Values = dict[str, NDArray[np.float64]]  # by property

DISTANCE = "distance"  # the measure of how far the nearest measured molecule is
_USUAL_SIZE = 12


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
    n_members: tuple[int, int]  # for the pKa, and for the rest
    standardisation: str = NEUTRAL_PARENT

    def __post_init__(self) -> None:
        check_choice("standardisation", self.standardisation, RULES)
        self.laws = Laws(self.properties)
        (self.pka,) = (p for p in self.properties if p.law == STRONGEST_SITE)
        self.network_: networks.PropertyNetworks
        self.bulk_offset_: NDArray[np.float32]
        self.bulk_scale_: NDArray[np.float32]
        self.projections_: dict[str, NDArray[np.float32]]  # by ensemble, to a few components
        self.known_: dict[str, NDArray[np.float16]]  # by property, its molecules so projected
        # Nothing calibrates a measured molecule's own distance of 0, so it counts as this.
        self.least_distances_: dict[str, float]
        self.domains_: dict[str, Domain]
        self.intervals_: dict[str, dict[str, ScaledInterval]]  # by head, then by property

    def build(self) -> networks.PropertyNetworks:
        """Return the untrained ensembles."""
        size, (n_basicity, n_physical) = (self.width, self.n_layers), self.n_members
        basicity = [networks.BasicityMember(*size, self.pka.error_unit) for _ in range(n_basicity)]
        physical = [networks.PhysicalMember(*size, self.laws) for _ in range(n_physical)]
        return networks.PropertyNetworks(networks.Ensemble(basicity), networks.Ensemble(physical))

    def scaled(self, molecules: GraphRows) -> GraphRows:
        """Return `PropertyInputs.molecules` with standardised descriptors."""
        values = (molecules.descriptors - self.bulk_offset_) / self.bulk_scale_
        return molecules.with_descriptors(values.clip(-6, 6))

    def embed(self, inputs: PropertyInputs) -> MoleculeEmbedding:
        """Run the networks."""
        network = self.network_
        basicity, atoms = run_on_nitrogens(network.basicity, inputs.nitrogens, self.pka.error_unit)
        physical = run_on_rows(network.physical, self.scaled(inputs.molecules))
        return MoleculeEmbedding(inputs.molecules, basicity, physical, atoms)

    def values(self, queries: Queries, head: Head = DEFAULT_HEAD) -> Values:
        """Return each property's values. A molecule with no basic nitrogen has a pKa of NaN."""
        return self._values(queries, *self._outputs(queries.embedding, head))

    def estimate(self, queries: Queries, head: Head = DEFAULT_HEAD) -> Estimates:
        """Return each property's values, intervals and flags."""
        outputs = self._outputs(queries.embedding, head)
        values, distances = self._values(queries, *outputs), self.distances(queries)
        features = self.uncertainty_features(queries, distances)
        rows, measures = queries.embedding.molecules[queries.molecule], _measures(queries, values)
        errors, estimates = device_errors(values, lambda: self.values(queries, head)), {}
        for p in self.properties:
            half_widths = self.intervals_[head.name][p.name].half_widths(features[p.name])
            half_widths += errors[p.name]
            if p.extrapolation_share:
                calibrated_K = queries.temperature_K.clip(*p.limits["temperature_K"])
                nearest = Queries(queries.embedding, queries.molecule, calibrated_K)
                change = values[p.name] - self._values(nearest, *outputs)[p.name]
                half_widths += p.extrapolation_share * np.abs(change)
            flags = self.domains_[p.name].flags(rows, measures | {DISTANCE: distances[p.name]})
            estimates[p.name] = Estimate(values[p.name], half_widths, flags)
        return estimates

    def project(self, embedding: MoleculeEmbedding, of: Property) -> NDArray[np.float32]:
        """Return the molecules in the components that a property's distances are measured in."""
        name = self.ensemble_name(of)
        output: EnsembleOutput = getattr(embedding, name)
        return (output.vectors @ torch.tensor(self.projections_[name])).numpy()

    def ensemble_name(self, of: Property) -> str:
        return "basicity" if of.law == STRONGEST_SITE else "physical"

    def distances(self, queries: Queries) -> Values:
        """Return how far the nearest molecule with a measurement of each property is."""
        points = {p.name: self.project(queries.embedding, p) for p in self.properties}
        return {
            name: nearest_distances(points[name], known)[queries.molecule]
            for name, known in self.known_.items()
        }

    def uncertainty_features(self, queries: Queries, distances: Values) -> Values:
        """Return each property's `(rows, 6)` terms that an interval's scale is made of."""
        embedding, molecule = queries.embedding, queries.molecule
        members = self._values(
            queries, embedding.basicity.member_outputs, embedding.physical.member_outputs
        )
        excess_size = np.log(embedding.molecules.sizes[molecule] / _USUAL_SIZE).clip(min=0)
        is_base = embedding.most_basic_atom[molecule] >= 0
        features: Values = {}
        for p in self.properties:
            distance = distances[p.name].clip(min=self.least_distances_[p.name])
            disagreement, centre = members[p.name].std(axis=1, ddof=1), members[p.name].mean(axis=1)
            if p is self.pka:  # the members' sites are averaged before they are combined
                centre = self.values(queries)[p.name]
            extremeness = np.abs(centre - centre.clip(*p.easiest))
            terms = (
                distance,
                disagreement,
                excess_size,
                extremeness,
                is_base,
                np.ones(len(molecule)),
            )
            features[p.name] = np.column_stack(terms)
        return features

    @torch.no_grad()
    def _outputs(self, embedding: MoleculeEmbedding, head: Head) -> tuple[Tensor, Tensor]:
        """Return each molecule's scaled pKa, and its inputs of the laws."""
        if not head.is_quantum:
            return embedding.basicity.outputs, embedding.physical.outputs
        basicity, physical = (
            copy.deepcopy(ensemble.quantum_heads)
            for ensemble in (self.network_.basicity, self.network_.physical)
        )
        set_noise(basicity, head.noise)
        set_noise(physical, head.noise)
        return basicity(embedding.basicity.vectors), physical(embedding.physical.vectors)

    def _values(self, queries: Queries, scaled_pka: Tensor, law_inputs: Tensor) -> Values:
        """Give `(rows,)` values, or from each member's outputs `(rows, members)`."""
        molecule, temperature_K = queries.molecule, torch.tensor(queries.temperature_K)
        if law_inputs.ndim == 3:
            temperature_K = temperature_K[:, None]
        found = self.laws.values(law_inputs[molecule].double(), temperature_K)
        pka = self.pka.usual + self.pka.error_unit * scaled_pka[molecule].double().squeeze(-1)
        pka[torch.tensor(queries.embedding.most_basic_atom[molecule] < 0)] = torch.nan
        found[self.pka.name] = pka
        return {p.name: found[p.name].numpy() for p in self.properties}


def phases(values: Values, temperature_K: NDArray) -> NDArray[np.str_]:
    """Return the likeliest phase at one atmosphere."""
    celsius = temperature_K - CELSIUS_ZERO_K
    conditions = [celsius > values["boiling_point_degC"], celsius < values["melting_point_degC"]]
    return np.select(conditions, ["gas", "solid"], "liquid")


def shipped_property_predictor() -> PropertyPredictor:
    """Return the model inside the package."""
    return load_shipped("properties")


def _measures(queries: Queries, values: Values) -> Values:
    """Return what a property's `limits` can name."""
    kelvin = queries.temperature_K
    superheat_K = kelvin - CELSIUS_ZERO_K - values["boiling_point_degC"]
    return {
        "temperature_K": kelvin,
        "is_solid": (phases(values, kelvin) == "solid").astype(float),
        # Gases have measured pressures up to room temperature, however far above boiling that is.
        "superheat_K": np.where(kelvin > ROOM_TEMPERATURE_K, superheat_K, 0),
    }
