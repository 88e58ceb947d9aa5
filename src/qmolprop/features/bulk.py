"""What a graph network is slow to learn of a whole molecule: its size, weight and symmetry."""

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.features.graphs import ELEMENTS, FIRST_CIS_KIND, Graphs

BULK = ("log_volume", "log_mass_per_volume", "log_heavy_atoms", "symmetry")

# Abraham and McGowan, Chromatographia 23, 243 (1987), in cm3/mol.
_ATOM_VOLUMES = {
    "H": 8.71, "B": 18.32, "C": 16.35, "N": 14.39, "O": 12.43, "F": 10.48, "Si": 26.83,
    "P": 24.87, "S": 22.91, "Cl": 20.95, "Se": 27.81, "Br": 26.21, "I": 34.53,
}  # fmt: skip
_BOND_OVERLAP, _OTHER_VOLUME, _OTHER_MASS = 6.56, 30.0, 100.0
_VOLUMES = np.array([_ATOM_VOLUMES.get(symbol, _OTHER_VOLUME) for symbol in (*ELEMENTS, "")])
_MASSES = np.array([*map(Chem.GetPeriodicTable().GetAtomicWeight, ELEMENTS), _OTHER_MASS])
_HYDROGEN = ELEMENTS.index("H")
_USUAL_VOLUME, _USUAL_SIZE = 130.0, 12
_SYMMETRY_RADIUS = 6
_LARGE_ODD = np.uint64(0x9E3779B97F4A7C15)


def bulk_descriptors(graphs: Graphs) -> NDArray[np.float32]:
    """Return `(graphs, BULK)`. Each is near 0 for a usual molecule."""
    element, hydrogens = graphs.atom_codes("element"), graphs.atom_codes("hydrogens")
    bonds = hydrogens + graphs.atom_codes("degree") / 2
    volumes = _VOLUMES[element] + _VOLUMES[_HYDROGEN] * hydrogens - _BOND_OVERLAP * bonds
    masses = _MASSES[element] + _MASSES[_HYDROGEN] * hydrogens
    owner = np.repeat(np.arange(len(graphs)), graphs.sizes)
    volume, mass = (np.bincount(owner, values, len(graphs)) for values in (volumes, masses))
    ratios = volume / _USUAL_VOLUME, mass / volume, graphs.sizes / _USUAL_SIZE
    symmetry = graphs.sizes / _distinct_atoms(graphs, owner)
    return np.log(np.column_stack([*ratios, symmetry])).astype(np.float32)


def _distinct_atoms(graphs: Graphs, owner: NDArray) -> NDArray[np.int64]:
    """Count the atoms that differ in their surroundings, by Morgan's method."""

    def mixed(values: NDArray) -> NDArray:
        values = values * _LARGE_ODD
        return values ^ (values >> np.uint64(29))

    pairs = graphs.atom_pairs()[graphs.edges[:, 0] < FIRST_CIS_KIND]
    colours = mixed(owner.astype(np.uint64) + np.uint64(1))
    for name in ("element", "hydrogens", "aromatic"):
        colours = mixed(colours + graphs.atom_codes(name))
    for _ in range(_SYMMETRY_RADIUS):
        sums = mixed(colours)
        np.add.at(sums, pairs.ravel(), colours[pairs[:, ::-1].ravel()])
        colours = mixed(sums)
    return np.bincount(owner[np.unique(colours, return_index=True)[1]], minlength=len(graphs))
