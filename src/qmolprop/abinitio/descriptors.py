"""Descriptors of bonds from a 3D structure. Each function gives `(bonds, values)`.

A bond is a pair of atoms of `Conformers.mol`, the heavier or more branched one first.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.abinitio.engines import TightBinding, converge, pyscf_molecule
from qmolprop.abinitio.minima import keeps_its_bonds, optimise
from qmolprop.chem.conformers import Conformers
from qmolprop.units import BOHR_ANGSTROM

Pairs = list[tuple[int, int]]


def geometry_descriptors(found: Conformers, bonds: Pairs) -> NDArray:
    """Boltzmann means of the length and, at each end, of the angles and the pyramidalisation.

    The angles are the mean, least and greatest between the bond and the end's other bonds. The
    pyramidalisation is 360 degrees less the sum of the angles between three other bonds (or all
    three, at a three-bonded atom): how far the radical is from flat.
    """
    rows = []
    for a, b in bonds:
        values = [np.linalg.norm(found.positions[:, a] - found.positions[:, b], axis=1)]
        for centre, partner in ((a, b), (b, a)):
            around = [atom.GetIdx() for atom in found.mol.GetAtomWithIdx(centre).GetNeighbors()]
            others = [atom for atom in around if atom != partner]
            angles = [_angle(found.positions, partner, centre, atom) for atom in others]
            angles = angles or [np.zeros(len(found.positions))]
            tripod = others if len(others) == 3 else around
            opened = sum(_angle(found.positions, i, centre, j) for i, j in combinations(tripod, 2))
            bent = np.full(len(found.positions), 360 - opened if len(tripod) == 3 else 0.0)
            values += [np.mean(angles, 0), np.min(angles, 0), np.max(angles, 0), bent]
        rows.append(np.array(values) @ found.populations)
    return np.array(rows)


def xtb_descriptors(found: Conformers, bonds: Pairs) -> NDArray:
    """GFN2-xTB at its minimum nearest the lowest conformer.

    The bond order, its pi part and the length; the HOMO and LUMO energies; and at each end, the
    charge, the electrostatic potential of the other charges, the spin density that stays there in
    the unrelaxed radical, and that radical's SOMO energy.
    """
    numbers, start = found.numbers, found.positions[0] / BOHR_ANGSTROM
    engine = TightBinding(numbers)
    _, positions = optimise(engine, start)
    positions = positions if keeps_its_bonds(found.mol, positions) else start
    calculator, result = engine.solve(positions)
    distances = np.linalg.norm(positions[:, None] - positions, axis=2)
    potential = result["charges"] @ (1 / (distances + np.diag(np.full(len(numbers), np.inf))))
    homo = round(result["orbital-occupations"].sum() / 2) - 1
    frontier = np.pad(result["orbital-energies"], (0, 1))[[homo, homo + 1]]
    root = _square_root(result["overlap-matrix"])
    density, orders = root @ result["density-matrix"] @ root, result["bond-orders"]
    shell = calculator.get("orbital-map")
    owner, is_p = calculator.get("shell-map")[shell], calculator.get("angular-momenta")[shell] == 1
    rows = []
    for a, b in bonds:
        axis = (positions[b] - positions[a])[[1, 2, 0]] / distances[a, b]  # p orbitals are y, z, x
        across = np.eye(3) - np.outer(axis, axis)
        block = density[np.ix_(is_p & (owner == a), is_p & (owner == b))]
        pi = np.square(across @ block @ across).sum() if block.shape == (3, 3) else 0.0
        row = [orders[a, b].sum(), pi, distances[a, b], *frontier]
        for end, atoms in zip((a, b), _sides(found.mol, a, b), strict=True):
            radical = _radical(numbers[atoms], positions[atoms], atoms.index(end))
            row += [result["charges"][end], potential[end], *radical]
        rows.append(row)
    return np.array(rows)


def active_space_descriptors(found: Conformers, bonds: Pairs) -> NDArray:
    """Exact diagonalisation of four electrons in four orbitals around the bond, in STO-3G.

    The orbitals are the two occupied and the two empty ones that overlap most with the ends' sp
    hybrids along the bond. Values: four natural occupations, four one-orbital entanglement
    entropies, and the correlation energy.
    """
    from pyscf import mcscf

    positions = found.positions[0] / BOHR_ANGSTROM
    field = converge(pyscf_molecule(found.numbers, positions, "sto-3g").RHF())
    orthogonal = _square_root(field.get_ovlp()) @ field.mo_coeff
    labels, n_occupied = field.mol.ao_labels(fmt=False), field.mol.nelectron // 2
    each = min(2, n_occupied, len(labels) - n_occupied)
    rows = []
    for a, b in bonds:
        hybrids = np.array(
            [_hybrid(labels, i, positions[j] - positions[i]) for i, j in ((a, b), (b, a))]
        )
        occupied, empty = (
            field.mo_coeff[:, part] @ np.linalg.svd(hybrids @ orthogonal[:, part])[2].T
            for part in (slice(n_occupied), slice(n_occupied, None))
        )
        space = mcscf.CASCI(field, 2 * each, 2 * each).run(
            np.hstack([occupied[:, ::-1], empty]), canonicalization=False
        )
        (alpha, beta), (_, both, _) = space.fcisolver.make_rdm12s(space.ci, 2 * each, 2 * each)
        up, down, paired = np.diag(alpha), np.diag(beta), np.einsum("iiii->i", both)
        odds = np.array([paired, up - paired, down - paired, 1 - up - down + paired]).clip(1e-15)
        occupations = np.pad(np.linalg.eigvalsh(alpha + beta), 2 - each, constant_values=(0, 2))
        entropies = np.pad(-(odds * np.log(odds)).sum(axis=0), 2 - each)
        rows.append([*occupations, *entropies, space.e_tot - field.e_tot])
    return np.array(rows)


def _angle(positions: NDArray, first: int, centre: int, last: int) -> NDArray:
    u, v = positions[:, first] - positions[:, centre], positions[:, last] - positions[:, centre]
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(u, v), axis=1), (u * v).sum(axis=1)))


def _square_root(overlap: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(overlap)
    return vectors * np.sqrt(values) @ vectors.T


def _sides(mol: Chem.Mol, a: int, b: int) -> list[list[int]]:
    """Return the atoms that stay with each end."""
    steps = Chem.GetDistanceMatrix(mol)
    return [np.flatnonzero(steps[i] < steps[j]).tolist() for i, j in ((a, b), (b, a))]


def _radical(numbers: NDArray, positions: NDArray, centre: int) -> tuple[float, float]:
    """Return the Mulliken spin density at the centre, and the SOMO's energy."""
    calculator, result = TightBinding(numbers).solve(positions)
    occupations, orbitals = result["orbital-occupations"], result["orbital-coefficients"]
    unpaired = np.minimum(occupations, 2 - occupations)  # both spins share the orbitals
    unpaired /= unpaired.sum()
    on_centre = calculator.get("shell-map")[calculator.get("orbital-map")] == centre
    shares = (orbitals * (result["overlap-matrix"] @ orbitals))[on_centre].sum(axis=0)
    return shares @ unpaired, result["orbital-energies"] @ unpaired


def _hybrid(labels: list[tuple], atom: int, toward: NDArray) -> NDArray:
    """Return an sp3 hybrid of the atom's outermost shell, or hydrogen's s orbital."""
    outermost = max(shell[0] for owner, _, shell, _ in labels if owner == atom)
    p = dict(zip("xyz", np.sqrt(3) * toward / np.linalg.norm(toward), strict=True))
    weights = [
        (owner == atom and shell[0] == outermost) * (1.0 if shell[1] == "s" else p.get(axis, 0.0))
        for owner, _, shell, axis in labels
    ]
    return np.array(weights) / np.linalg.norm(weights)
