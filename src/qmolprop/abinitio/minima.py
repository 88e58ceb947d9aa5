"""From a starting geometry to a minimum and its enthalpy. Units are hartree and bohr."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.abinitio.engines import Engine, internal_motions
from qmolprop.errors import CalculationError
from qmolprop.units import (
    BOHR_ANGSTROM,
    DALTON_ELECTRON_MASSES,
    HARTREE_WAVENUMBERS,
    ROOM_KT_HARTREE,
)

_MAX_FORCE, _MAX_STEPS = 3e-4, 300
# A nearly free rotor's curvature is lost in numerical noise, and its enthalpy is kT either way.
_TOLERATED_IMAGINARY_CM = 60
_SOFTEST_CURVATURE = 0.004
_PUSH_BOHR = 0.4
_ATTEMPTS = 3
_BROKEN, _FORMED = 1.35, 1.1  # times the sum of the covalent radii
_ELEMENTS = Chem.GetPeriodicTable()


class Minimum(NamedTuple):
    """`thermal` is H(298 K) less the electronic `energy`."""

    positions: NDArray[np.float64]
    energy: float
    thermal: float


def optimise(
    engine: Engine,
    positions: NDArray,
    hessian: NDArray | None = None,
    *,
    max_force: float = _MAX_FORCE,
) -> tuple[float, NDArray]:
    """Return the energy and positions that BFGS reaches. A cheap level's `hessian` saves steps."""
    from ase import Atoms
    from ase.calculators.calculator import Calculator
    from ase.optimize import BFGS

    class Adapter(Calculator):
        implemented_properties = ["energy", "forces"]  # noqa: RUF012

        def calculate(self, atoms: Any, *arguments: Any) -> None:  # type: ignore[override]
            super().calculate(atoms, *arguments)
            energy, gradient = engine.evaluate(atoms.positions)
            # A DFT grid exerts a slight torque, which an optimiser would follow without end.
            internal = internal_motions(np.ones(len(atoms)), atoms.positions)
            forces = -(internal @ gradient.ravel()) @ internal
            self.results = {"energy": energy, "forces": forces.reshape(-1, 3)}

    atoms = Atoms(positions=positions, calculator=Adapter())
    search = BFGS(atoms, logfile=None, maxstep=0.3)
    curvatures, modes = np.linalg.eigh(_springs(positions) if hessian is None else hessian)
    search.H0 = modes * curvatures.clip(min=_SOFTEST_CURVATURE) @ modes.T
    if not search.run(fmax=max_force, steps=_MAX_STEPS):
        raise CalculationError(f"the geometry did not converge in {_MAX_STEPS} steps")
    return atoms.get_potential_energy(), atoms.positions


def find_minimum(
    engine: Engine, mol: Chem.Mol, positions: NDArray, hessian: NDArray | None = None
) -> Minimum:
    """Optimise; from a saddle point, step along its imaginary mode and optimise again."""
    masses = np.array([_ELEMENTS.GetMostCommonIsotopeMass(a.GetSymbol()) for a in mol.GetAtoms()])
    if len(masses) == 1:
        return Minimum(positions, engine.evaluate(positions)[0], 2.5 * ROOM_KT_HARTREE)
    for _ in range(_ATTEMPTS):
        energy, positions = optimise(engine, positions, hessian)
        if not keeps_its_bonds(mol, positions):
            raise CalculationError("it rearranged or fell apart when optimised")
        hessian = engine.hessian(positions)
        wavenumbers, modes = vibrations(hessian, masses, positions)
        if wavenumbers[0] > -_TOLERATED_IMAGINARY_CM:
            return Minimum(positions, energy, thermal_enthalpy(wavenumbers, len(masses)))
        positions = positions + _PUSH_BOHR * modes[0] / np.abs(modes[0]).max()
    raise CalculationError(f"an imaginary mode of {-wavenumbers[0]:.0f}i cm-1 remains")


def keeps_its_bonds(mol: Chem.Mol, positions: NDArray) -> bool:
    """Say whether the geometry has the molecule's bonds, and no others."""
    radii = np.array([_ELEMENTS.GetRcovalent(atom.GetAtomicNum()) for atom in mol.GetAtoms()])
    distances = np.linalg.norm(positions[:, None] - positions, axis=2) * BOHR_ANGSTROM
    stretch = distances / (radii[:, None] + radii)
    bonded = Chem.GetAdjacencyMatrix(mol).astype(bool) | np.eye(len(radii), dtype=bool)
    return bool(np.where(bonded, stretch < _BROKEN, stretch > _FORMED).all())


def vibrations(hessian: NDArray, masses: NDArray, positions: NDArray) -> tuple[NDArray, NDArray]:
    """Return rising wavenumbers in cm-1, negative if imaginary, and `(modes, atoms, 3)` motions."""
    roots, internal = (
        np.sqrt(masses * DALTON_ELECTRON_MASSES).repeat(3),
        internal_motions(masses, positions),
    )
    curvatures, modes = np.linalg.eigh(internal @ (hessian / np.outer(roots, roots)) @ internal.T)
    wavenumbers = np.sign(curvatures) * np.sqrt(np.abs(curvatures)) * HARTREE_WAVENUMBERS
    return wavenumbers, (modes.T @ internal / roots).reshape(-1, *positions.shape)


def thermal_enthalpy(wavenumbers: NDArray, n_atoms: int) -> float:
    """Return zero-point and thermal enthalpy: an ideal gas of rigid rotors, harmonic otherwise."""
    quanta = np.abs(wavenumbers).clip(min=1) / HARTREE_WAVENUMBERS
    vibration = (quanta / 2 / np.tanh(quanta / (2 * ROOM_KT_HARTREE))).sum()
    return float(vibration + (3 * n_atoms - len(quanta)) * ROOM_KT_HARTREE / 2 + ROOM_KT_HARTREE)


def _springs(positions: NDArray) -> NDArray:
    """Guess the Hessian: a spring between each pair of atoms, the stiffer the shorter it is."""
    offsets = positions[:, None] - positions
    lengths = np.linalg.norm(offsets, axis=2) + np.eye(len(positions))
    stiffness = np.minimum(0.4, 0.35 * np.exp(1.3 * (2.8 - lengths))) / lengths**2
    blocks = -np.einsum("ij,ija,ijb->iajb", stiffness, offsets, offsets)
    atoms = np.arange(len(positions))
    blocks[atoms, :, atoms] = -blocks.sum(axis=2)
    return blocks.reshape(positions.size, -1)
