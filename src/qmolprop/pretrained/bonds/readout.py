"""From the encoder's embedding to DFT-level energies, with their intervals and domain."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qmolprop.features.graph_rows import GraphRows
from qmolprop.nn.heads import QuantumHeads, set_noise
from qmolprop.nn.training import predict
from qmolprop.pretrained.encoder import TARGETS, BondEmbedding
from qmolprop.pretrained.heads import DEPTH, QUBITS, Head
from qmolprop.uncertainty.devices import device_errors
from qmolprop.uncertainty.domain import Domain
from qmolprop.uncertainty.estimates import Estimate, Estimates, first_flags
from qmolprop.uncertainty.intervals import ScaledInterval

HALF_WIDTH = "half_width_kcal_mol"  # the measure that a bond domain limits
WORDINGS = {HALF_WIDTH: "the computed value is uncertain by over {highest:g} kcal/mol"}
SMALL_SIZE = 10  # heavy atoms: the bond table's limit
# Each group is calibrated apart. Its labels thin out beyond this many heavy atoms, so uncertainty
# then grows as the root of the size. No DFT value is like a rare or a crowded bond.
WELL_LABELLED_SIZES = {
    "small": SMALL_SIZE, "large": 20, "polyhalogenated": 12, "rare": 20, "crowded": 38,
}  # fmt: skip
GROUPS = tuple(WELL_LABELLED_SIZES)
N_COMPONENTS = 96
_MANY_HALOGENS = 5
# No error was ever measured on an unfamiliar bond, so it gets the spread of all bonds' energies.
_UNFAMILIAR_HALF_WIDTH = 20.0


class ReadoutNetwork(nn.Module):
    """The layers that read the embedding.

    `usual_error` gives the error to expect, as learnt from those on training bonds. `centre` and
    `whitening` describe the training bonds' vectors. `scale` and `offset` turn the quantum heads'
    outputs into kcal/mol.
    """

    offset: Tensor
    scale: Tensor
    centre: Tensor
    whitening: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.usual_error = nn.Sequential(
            nn.Linear(width, 32), nn.SiLU(), nn.Linear(32, 1), nn.Softplus()
        )
        self.quantum_heads: Any = QuantumHeads(width, len(TARGETS), QUBITS, DEPTH)
        self.register_buffer("offset", torch.zeros(len(TARGETS)))
        self.register_buffer("scale", torch.ones(len(TARGETS)))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("whitening", torch.zeros(width, N_COMPONENTS))


@dataclass
class BondReadout:
    """All that was fitted to the embedding of the encoder with this checksum.

    `domain_` describes the training bonds of all levels, and `dft_domain_` those with DFT values.
    """

    encoder_checksum: str
    n_inputs: int

    def __post_init__(self) -> None:
        self.network_: ReadoutNetwork
        self.intervals_: dict[str, dict[str, ScaledInterval]]  # by head, then by target
        self.domain_: Domain
        self.dft_domain_: Domain

    def build(self) -> ReadoutNetwork:
        """Return the untrained module."""
        return ReadoutNetwork(self.n_inputs)

    def estimate(self, embedding: BondEmbedding, head: Head) -> Estimates:
        """Predict. The rows should be each molecule's distinct bonds, which share uncertainty."""
        rows, (features, groups) = embedding.rows, self.uncertainty_features(embedding)
        bond_flags = self.domain_.bond_flags(rows)
        least = np.where(bond_flags == "", 0, _UNFAMILIAR_HALF_WIDTH)
        energies = self.energies(embedding, head)
        errors = device_errors(energies, lambda: self.energies(embedding, head))
        half_widths = {
            target: interval.half_widths(features, groups).clip(min=least) + errors[target]
            for target, interval in self.intervals_[head.name].items()
        }
        too_wide = self.domain_.range_flags(len(rows), {HALF_WIDTH: half_widths["bde"]}, WORDINGS)
        flags = first_flags(bond_flags, self.domain_.molecule_flags(rows), too_wide)
        return {
            target: Estimate(values, half_widths[target], flags)
            for target, values in energies.items()
        }

    def energies(self, embedding: BondEmbedding, head: Head) -> dict[str, NDArray[np.float64]]:
        """Return each target in kcal/mol."""
        energies, network = embedding.member_energies.mean(axis=1), self.network_
        if head.is_quantum:
            circuits = copy.deepcopy(network.quantum_heads)
            set_noise(circuits, head.noise)
            sums = predict(circuits, embedding.vectors).astype(np.float64)
            energies = sums * network.scale.numpy() + network.offset.numpy()
        return dict(zip(TARGETS, energies.T, strict=True))

    def components(self, embedding: BondEmbedding) -> NDArray[np.float32]:
        """Return the vectors' leading components, each of unit variance over training bonds."""
        centred = torch.from_numpy(embedding.vectors) - self.network_.centre
        return (centred @ self.network_.whitening).numpy()

    def uncertainty_features(self, embedding: BondEmbedding) -> tuple[NDArray, NDArray]:
        """Return the `(rows, 8)` terms that an interval's scale is made of, and the `groups`."""
        rows, bde = embedding.rows, embedding.member_energies[:, :, TARGETS.index("bde")]
        usual_error = predict(self.network_.usual_error, embedding.vectors)[:, 0]
        disagreement = np.abs(bde - bde.mean(axis=1, keepdims=True)).mean(axis=1)
        bonds_in_molecule = np.bincount(rows.graph)[rows.graph]
        molecule_disagreement = (
            np.bincount(rows.graph, disagreement)[rows.graph] / bonds_in_molecule
        )
        novelty = np.sqrt(np.square(self.components(embedding)).mean(axis=1))
        excess_size = np.log(rows.sizes / SMALL_SIZE).clip(min=0)
        features: list[NDArray] = [
            self.dft_domain_.excess_branches(rows),
            usual_error,
            disagreement,
        ]
        features += [molecule_disagreement, novelty, usual_error * excess_size, excess_size]
        groups = self.groups(rows)
        well_labelled = np.array(list(WELL_LABELLED_SIZES.values()))[groups]
        growth = np.sqrt(rows.sizes / well_labelled).clip(min=1)
        return np.column_stack([*features, np.ones(len(rows))]) * growth[:, None], groups

    def groups(self, rows: GraphRows) -> NDArray[np.int64]:
        """Return each row's place in `GROUPS`."""
        halogens = rows.count_atoms(rows.graphs.is_element("F", "Cl", "Br", "I"))
        first_that_holds = {
            "crowded": self.dft_domain_.excess_branches(rows) > 0,
            "rare": self.dft_domain_.bond_flags(rows) != "",
            "polyhalogenated": halogens >= _MANY_HALOGENS,
            "large": rows.sizes > SMALL_SIZE,
        }
        places = list(map(GROUPS.index, first_that_holds))
        return np.select(list(first_that_holds.values()), places, GROUPS.index("small"))
