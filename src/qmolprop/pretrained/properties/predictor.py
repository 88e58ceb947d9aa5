"""The shipped property model: two ensembles, their intervals, and their domains."""

import copy
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from rdkit import Chem
from torch import Tensor, nn

from qmolprop import storage
from qmolprop.chem.amines import basic_nitrogens
from qmolprop.chem.standardise import RULE
from qmolprop.errors import check_choice
from qmolprop.features.fingerprints import FINGERPRINTS
from qmolprop.features.graphs import GraphRows, build_graphs
from qmolprop.nn.heads import set_noise
from qmolprop.nn.training import predict
from qmolprop.pretrained.heads import SHIPPED, head_setting
from qmolprop.pretrained.properties import networks
from qmolprop.pretrained.properties.laws import LOG_ATMOSPHERE_MMHG, physical_properties
from qmolprop.tables.columns import CELSIUS_ZERO_K, ROOM_TEMPERATURE_K
from qmolprop.uncertainty.domain import Domain

VISCOSITY_RANGE_K = (288.0, 328.15)  # that of the measurements, and 5 K more
# Beyond it nothing was calibrated, so the interval grows by this share of the predicted change.
_EXTRAPOLATION_SHARE = 0.15
_SUPERHEAT_K = 50  # how far above its boiling point a vapour pressure counts as in domain
_USUAL_SIZE = 12
_ROWS_PER_PASS = 64


class Molecules(NamedTuple):
    """Standardised molecules as the networks read them: a row each, and a row a basic nitrogen."""

    rows: GraphRows
    nitrogens: GraphRows

    @classmethod
    def of(cls, mols: list[Chem.Mol]) -> Self:
        graphs, bulk = build_graphs(mols), [FINGERPRINTS["bulk"](mol) for mol in mols]
        pairs = [(n, atom) for n, mol in enumerate(mols) for atom in basic_nitrogens(mol)]
        graph, atom = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls(
            GraphRows(graphs, np.arange(len(mols)), np.array(bulk, dtype=np.float32)),
            GraphRows(graphs, graph, np.empty((len(graph), 0), dtype=np.float32), -1 - atom),
        )

    @property
    def plain(self) -> GraphRows:
        """`rows` without their descriptors."""
        return replace(self.rows, descriptors=self.rows.descriptors[:, :0])


class Reading(NamedTuple):
    """What the classical networks make of each molecule, whatever the temperature or the head."""

    molecules: Molecules
    embeddings: tuple[Tensor, Tensor]  # of the basic nitrogens, and of the molecule
    pka: Tensor  # (molecules,), scaled; NaN without a basic nitrogen
    member_pka: Tensor  # (molecules, members)
    member_constants: Tensor  # (molecules, members, constants)
    site: NDArray[np.int64]  # (molecules,): the most basic atom, or -1


class Estimates(NamedTuple):
    """`(rows, PROPERTIES)` values, half-widths of their 90% intervals, and flags."""

    values: NDArray[np.float64]
    half_widths: NDArray[np.float64]
    in_domain: NDArray[np.bool_]


@dataclass
class PropertyPredictor:
    """A half-width is the row's `doubts` times `doubt_weights_`, times a conformal quantile."""

    width: int
    n_layers: int
    n_members: tuple[int, int]  # for pKa, and for the physical properties
    standardisation: str = RULE

    def __post_init__(self) -> None:
        check_choice("standardisation", self.standardisation, [RULE])
        self.setting = "default"
        self.network_: nn.ModuleList
        self.bulk_offset_: NDArray[np.float32]
        self.bulk_scale_: NDArray[np.float32]
        self.projections_: list[NDArray[np.float32]]  # for each embedding, to a few components
        self.known_: list[NDArray[np.float16]]  # for each target, its molecules so projected
        self.domains_: list[Domain]
        # Nothing calibrates a measured molecule's own distance of 0, so it counts as this.
        self.nearest_: NDArray[np.float64]
        self.farthest_: NDArray[np.float64]  # (PROPERTIES,): from a known molecule, in domain
        self.doubt_weights_: NDArray[np.float64]  # (PROPERTIES, doubts)
        self.quantiles_: dict[str, NDArray[np.float64]]  # setting -> (PROPERTIES,)

    def build(self) -> nn.ModuleList:
        """Return the two untrained ensembles."""
        kinds = networks.BasicityMember, networks.PhysicalMember
        return nn.ModuleList(
            networks.Ensemble([kind(self.width, self.n_layers) for _ in range(count)])
            for kind, count in zip(kinds, self.n_members, strict=True)
        )

    @property
    def ensembles(self) -> list[networks.Ensemble]:
        """The one for pKa, and the one for the physical properties."""
        return cast("list[networks.Ensemble]", list(self.network_))

    def using(self, head: str, noise: str | None) -> Self:
        """Return a copy that reads the `default` head, or the `quantum` one on a noisy device."""
        other = copy.deepcopy(self)
        other.setting = head_setting(head, noise)
        set_noise(other.network_, noise)
        return other

    def scaled(self, rows: GraphRows) -> GraphRows:
        """Return `Molecules.rows` with standardised descriptors."""
        values = (rows.descriptors - self.bulk_offset_) / self.bulk_scale_
        return replace(rows, descriptors=values.clip(-6, 6))

    def read(self, molecules: Molecules) -> Reading:
        """Run the networks."""
        count, nitrogens = len(molecules.rows), molecules.nitrogens
        whole, constants = _run(self.ensembles[1], self.scaled(molecules.rows))
        at_sites, sites = _run(self.ensembles[0], nitrogens)
        owner = torch.tensor(nitrogens.graph)
        pka, shares = networks.combine_sites(sites.mean(dim=1), owner, count)
        each = networks.combine_sites(sites[:, :, 0], owner, count)[0]
        # Of equivalent nitrogens the first is named, whatever the rounding errors.
        assert nitrogens.site is not None
        order = np.lexsort((nitrogens.site, shares[:, 0].numpy().round(3)))
        site = np.full(count, -1)
        site[nitrogens.graph[order]] = -1 - nitrogens.site[order]
        embeddings = networks.site_mean(at_sites, shares, owner, count), whole
        pka = pka[:, 0].masked_fill(torch.tensor(site < 0), torch.nan)
        return Reading(molecules, embeddings, pka, each, constants, site)

    @torch.no_grad()
    def values(self, reading: Reading, molecule: NDArray, temperature_K: NDArray) -> NDArray:
        """Return `(rows, PROPERTIES)` for pairs of a `molecule` and a temperature."""
        pka, constants = reading.pka, reading.member_constants.mean(dim=1)
        if self.setting != "default":
            by_circuit, constants = (
                ensemble.quantum_heads(embedding)
                for ensemble, embedding in zip(self.ensembles, reading.embeddings, strict=True)
            )
            pka = pka.where(pka.isnan(), by_circuit[:, 0])
        return _values(pka[molecule], constants[molecule], torch.tensor(temperature_K))

    def distances(self, reading: Reading) -> NDArray[np.float64]:
        """Return `(molecules, PROPERTIES)`: how far the nearest molecule with a measurement is."""
        points = self.project(reading)
        nearest = [
            _nearest_distance(points[min(target, 1)], torch.tensor(known).float())
            for target, known in enumerate(self.known_)
        ]
        return torch.stack(nearest, dim=1).double().numpy()

    def project(self, reading: Reading) -> list[Tensor]:
        """Return both embeddings in the few components that distances are measured in."""
        pairs = zip(reading.embeddings, self.projections_, strict=True)
        return [embedding @ torch.tensor(matrix) for embedding, matrix in pairs]

    def doubts(self, reading: Reading, molecule: NDArray, temperature_K: NDArray) -> NDArray:
        """Return `(rows, PROPERTIES, 6)` non-negative terms, of which an interval is made.

        They are the distance to a known molecule, the members' disagreement, the excess size, how
        extreme the value is, whether the molecule is a base, and 1.
        """
        physical = physical_properties(
            reading.member_constants[molecule].double(), torch.tensor(temperature_K)[:, None]
        )
        spread = networks.PKA_UNIT * reading.member_pka[molecule].std(dim=1, keepdim=True)
        disagreement = torch.cat([spread.nan_to_num(), physical.std(dim=1)], dim=1).numpy()
        sizes = reading.molecules.rows.graphs.sizes[molecule, None]
        viscosity, pressure, boiling, melting = physical.mean(dim=1).numpy().T
        pka = networks.USUAL_PKA + networks.PKA_UNIT * reading.pka[molecule].nan_to_num().numpy()
        extremes = [
            (8 - pka).clip(min=0) / 5,
            viscosity + 1.2,
            np.abs(pressure - LOG_ATMOSPHERE_MMHG) / 5,
            (boiling - 150).clip(min=0) / 100,
            (melting - 50).clip(min=0) / 100,
        ]
        terms = (
            self.distances(reading)[molecule].clip(min=self.nearest_),
            disagreement,
            np.log(sizes / _USUAL_SIZE).clip(min=0),
            np.column_stack(extremes),
            reading.site[molecule, None] >= 0,
            1.0,
        )
        return np.stack(np.broadcast_arrays(*terms), axis=-1)

    def estimate(self, reading: Reading, molecule: NDArray, temperature_K: NDArray) -> Estimates:
        """Predict for each pair of a `molecule` in `reading` and a temperature."""
        values = self.values(reading, molecule, temperature_K)
        doubts = self.doubts(reading, molecule, temperature_K)
        half_widths = (doubts * self.doubt_weights_).sum(axis=2) * self.quantiles_[self.setting]
        measured_K = temperature_K.clip(*VISCOSITY_RANGE_K)
        change = values[:, 1] - self.values(reading, molecule, measured_K)[:, 1]
        half_widths[:, 1] += _EXTRAPOLATION_SHARE * np.abs(change)

        plain = reading.molecules.plain
        familiar = np.column_stack([domain.contains(plain) for domain in self.domains_])[molecule]
        in_domain = familiar & (doubts[:, :, 0] <= self.farthest_) & ~np.isnan(values)
        in_domain[:, 1] &= temperature_K == measured_K
        in_domain[:, 1] &= phases(values, temperature_K) != "solid"
        hottest = np.maximum(values[:, 3] + CELSIUS_ZERO_K + _SUPERHEAT_K, ROOM_TEMPERATURE_K)
        in_domain[:, 2] &= (temperature_K >= CELSIUS_ZERO_K) & (temperature_K <= hottest)
        return Estimates(values, half_widths, in_domain)


def phases(values: NDArray, temperature_K: NDArray) -> NDArray[np.str_]:
    """Return the likeliest phase at one atmosphere for each row of `Estimates.values`."""
    celsius = temperature_K - CELSIUS_ZERO_K
    return np.select([celsius > values[:, 3], celsius < values[:, 4]], ["gas", "solid"], "liquid")


@cache
def shipped_property_predictor(
    head: str = "default", noise: str | None = None
) -> PropertyPredictor:
    """Return the model inside the package, loading it once."""
    return storage.load(SHIPPED / "properties").using(head, noise)


def _run(ensemble: networks.Ensemble, rows: GraphRows) -> tuple[Tensor, Tensor]:
    """Return the `(rows, width)` embedding and the `(rows, members, outputs)` outputs."""
    shape = len(ensemble.members), ensemble.n_outputs
    empty = np.empty((0, ensemble.width + shape[0] * shape[1]), dtype=np.float32)
    found = torch.from_numpy(predict(ensemble, rows) if len(rows) else empty)
    return found[:, : ensemble.width], found[:, ensemble.width :].unflatten(1, shape)


def _nearest_distance(points: Tensor, known: Tensor) -> Tensor:
    """The matrix product finds the neighbour, but is too coarse to give a small distance."""
    squares = known.square().sum(dim=1)
    nearest = [
        torch.addmm(squares, block, known.T, alpha=-2).numpy().argmin(axis=1)
        for block in points.split(_ROWS_PER_PASS)
    ]
    return (points - known[np.concatenate(nearest)]).norm(dim=1)


def _values(pka: Tensor, constants: Tensor, temperature_K: Tensor) -> NDArray[np.float64]:
    physical = physical_properties(constants.double(), temperature_K)
    return np.column_stack([networks.USUAL_PKA + networks.PKA_UNIT * pka, physical])
