"""The shipped bond model: energies, conformal intervals and a domain.

It is no scikit-learn estimator, because importing scikit-learn would double a cold start.
"""

import copy
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qmolprop import storage
from qmolprop.features.graphs import ELEMENTS, GraphRows
from qmolprop.nn.heads import set_noise
from qmolprop.nn.training import predict
from qmolprop.pretrained.bonds.networks import SIGNS_OF_DOUBT, BondEnsemble
from qmolprop.pretrained.heads import SHIPPED, head_setting
from qmolprop.uncertainty.domain import atom_types

GROUPS = ("small", "large", "polyhalogenated")
SMALL_SIZE = 10  # heavy atoms: the bond table's limit
# Computed labels thin out beyond these sizes, so doubt then grows as the root of the size.
_WELL_LABELLED_SIZES = np.array([SMALL_SIZE, 20, 12])
_MANY_HALOGENS = 5
_HALOGEN_CODES = [ELEMENTS.index(symbol) for symbol in ("F", "Cl", "Br", "I")]
_MAX_SIZE_IN_DOMAIN = 50
MAX_HALF_WIDTH_IN_DOMAIN = 5.0
# No error was ever measured on an unfamiliar bond, so it gets the spread of all bonds' energies.
_UNFAMILIAR_HALF_WIDTH = 20.0


class BondEstimates(NamedTuple):
    """`(rows, 2)` BDE and BDFE in kcal/mol, their 90% half-widths, flags, and the embedding."""

    energies: NDArray[np.float64]
    half_widths: NDArray[np.float64]
    in_domain: NDArray[np.bool_]
    embedding: NDArray[np.float32]


@dataclass
class BondPredictor:
    """A half-width is `doubts @ doubt_weights_` times the conformal quantile of the row's group."""

    width: int
    n_layers: int
    n_members: int

    def __post_init__(self) -> None:
        self.setting = "default"
        self.network_: BondEnsemble
        self.doubt_weights_: NDArray[np.float64]
        self.quantiles_: dict[str, NDArray[np.float64]]  # setting -> (GROUPS, 2)
        self.atom_types_: NDArray[np.int64]
        self.bond_types_: list[str]

    def build(self) -> BondEnsemble:
        """Return the untrained module."""
        return BondEnsemble(self.width, self.n_layers, self.n_members)

    def using(self, head: str, noise: str | None) -> Self:
        """Return a copy that reads the `default` head, or the `quantum` one on a noisy device."""
        other = copy.deepcopy(self)
        other.setting = head_setting(head, noise)
        other.network_.quantum = head == "quantum"
        set_noise(other.network_, noise)
        return other

    def trunk(self, number: int) -> dict:
        """Return the weights of a member's message passing, for another network to start from."""
        return self.network_.encoders[number % self.n_members].messages.state_dict()

    def estimate(self, rows: GraphRows, bond_types: list[str]) -> BondEstimates:
        """Predict. `rows` should hold each molecule's distinct bonds, which share their doubt."""
        energies, doubts, embedding = self.evaluate(rows)
        half_widths = (doubts @ self.doubt_weights_)[:, None] * self.quantiles_[self.setting][
            groups(rows)
        ]
        known_atom = np.isin(atom_types(rows.graphs), self.atom_types_)
        first, second = rows.end_atoms()
        familiar = (
            np.isin(bond_types, self.bond_types_)
            & known_atom[first]
            & (known_atom[second] | (second < 0))
        )
        half_widths[~familiar] = half_widths[~familiar].clip(min=_UNFAMILIAR_HALF_WIDTH)
        in_domain = (
            (rows.count_atoms(~known_atom) == 0)
            & (rows.graphs.sizes[rows.graph] <= _MAX_SIZE_IN_DOMAIN)
            & (half_widths[:, 0] <= MAX_HALF_WIDTH_IN_DOMAIN)
        )
        return BondEstimates(energies, half_widths, in_domain, embedding)

    def evaluate(self, rows: GraphRows) -> tuple[NDArray, NDArray, NDArray]:
        """Return the energies, the non-negative terms of an interval, and the embedding."""
        outputs, embedding = np.hsplit(predict(self.network_, rows), [2 + len(SIGNS_OF_DOUBT)])
        outputs = outputs.astype(np.float64)
        sizes = rows.graphs.sizes[rows.graph]
        excess_size = np.log(sizes / SMALL_SIZE).clip(min=0)
        doubts = np.column_stack(
            [outputs[:, 2:], outputs[:, 2] * excess_size, excess_size, np.ones(len(rows))]
        )
        stretch = np.sqrt(sizes / _WELL_LABELLED_SIZES[groups(rows)]).clip(min=1)
        return outputs[:, :2], doubts * stretch[:, None], embedding


def groups(rows: GraphRows) -> NDArray[np.int64]:
    """Return each row's place in `GROUPS`. Each is calibrated apart."""
    halogens = rows.count_atoms(np.isin(rows.graphs.atoms[:, 0], _HALOGEN_CODES))
    return np.where(halogens >= _MANY_HALOGENS, 2, rows.graphs.sizes[rows.graph] > SMALL_SIZE)


@cache
def shipped_bond_predictor(head: str = "default", noise: str | None = None) -> BondPredictor:
    """Return the model inside the package, loading it once."""
    return storage.load(SHIPPED / "bde").using(head, noise)
