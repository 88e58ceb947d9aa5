"""Energies and their derivatives, in hartree and bohr, for a neutral molecule or radical."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from qmolprop.abinitio.basis_sets import core_potentials
from qmolprop.errors import CalculationError

_MAX_SPIN_SQUARED = 0.9  # a doublet has 0.75
_MAX_REFERENCE_SPIN_SQUARED = 1.25  # coupled cluster removes a reference's first contaminant


class Engine(Protocol):
    """One level of theory for one set of atoms. Positions are `(atoms, 3)`."""

    def evaluate(self, positions: NDArray) -> tuple[float, NDArray]:
        """Return the energy and its gradient."""

    def hessian(self, positions: NDArray) -> NDArray:
        """Return the `(3 atoms, 3 atoms)` second derivatives."""


class TightBinding:
    """GFN2-xTB, by tblite. An odd number of electrons makes a doublet."""

    def __init__(self, numbers: NDArray, accuracy: float = 0.1) -> None:
        self.numbers, self.accuracy = numbers, accuracy
        self._calculator: Any = None
        self._last: Any = None

    def solve(self, positions: NDArray) -> tuple[Any, Any]:
        """Return tblite's calculator and its result, which the next call overwrites."""
        from tblite.exceptions import TBLiteRuntimeError
        from tblite.interface import Calculator

        try:
            if self._calculator is None:
                unpaired = int(self.numbers.sum() % 2)
                self._calculator = Calculator("GFN2-xTB", self.numbers, positions, 0, unpaired)
                for setting in {
                    "verbosity": 0,
                    "accuracy": self.accuracy,
                    "save-integrals": 1,
                }.items():
                    self._calculator.set(*setting)
            self._calculator.update(np.ascontiguousarray(positions))
            self._last = self._calculator.singlepoint(self._last)
        except TBLiteRuntimeError as error:
            raise CalculationError(f"the xTB calculation failed ({error})") from error
        return self._calculator, self._last

    def evaluate(self, positions: NDArray) -> tuple[float, NDArray]:
        _, result = self.solve(positions)
        return float(result["energy"]), result["gradient"]

    def hessian(self, positions: NDArray) -> NDArray:
        return _differentiated(self, positions, step_bohr=0.01)


class DensityFunctional:
    """Kohn-Sham DFT with density fitting, by PySCF; unrestricted for a radical."""

    def __init__(self, numbers: NDArray, functional: str, basis: str) -> None:
        self.numbers, self.functional, self.basis = numbers, functional, basis
        self._last: Any = None

    def solve(self, positions: NDArray) -> Any:
        """Return the converged calculation."""
        if self._last is None or not np.allclose(self._last.mol.atom_coords(), positions, 0, 1e-9):
            mol = pyscf_molecule(self.numbers, positions, self.basis)
            field = mol.KS(xc=self.functional).density_fit()
            guess = None if self._last is None else self._last.make_rdm1()
            self._last = converge(field, guess, _MAX_SPIN_SQUARED)
        return self._last

    def evaluate(self, positions: NDArray) -> tuple[float, NDArray]:
        field = self.solve(positions)
        if len(positions) == 1:
            return float(field.e_tot), np.zeros((1, 3))
        return float(field.e_tot), field.nuc_grad_method().kernel()

    def hessian(self, positions: NDArray) -> NDArray:
        if self.numbers.sum() % 2:  # a radical's response equations can take very long to converge
            return _differentiated(self, positions, step_bohr=0.03)
        blocks = self.solve(positions).Hessian().kernel()
        return blocks.transpose(0, 2, 1, 3).reshape(positions.size, -1)


def coupled_cluster_energy(numbers: NDArray, positions: NDArray) -> float:
    """Return frozen-core CCSD(T)/cc-pVDZ, carried to the basis set limit by MP2.

    The limit is the cc-pVQZ Hartree-Fock energy plus the X^-3 extrapolation of the cc-pVTZ and
    cc-pVQZ correlation energies. Without it, bonds come out several kcal/mol too weak.
    """
    from pyscf import cc, mp

    fields = [pyscf_molecule(numbers, positions, f"cc-pv{size}z").HF() for size in "dtq"]
    if numbers.sum() == 1:
        return float(fields[-1].kernel())
    small, *large = (
        converge(field.density_fit() if n else field, None, _MAX_REFERENCE_SPIN_SQUARED)
        for n, field in enumerate(fields)
    )
    cluster = cc.CCSD(small).set_frozen().run(max_cycle=150)
    if not cluster.converged:
        raise CalculationError("the CCSD iterations did not converge")
    double, triple, quadruple = (
        mp.MP2(field).set_frozen().kernel(with_t2=False)[0] for field in (small, *large)
    )
    beyond_mp2 = cluster.e_corr + cluster.ccsd_t() - double
    return float(large[-1].e_tot + (64 * quadruple - 27 * triple) / 37 + beyond_mp2)


def pyscf_molecule(numbers: NDArray, positions: NDArray, basis: str) -> Any:
    """Return the neutral molecule in its lowest spin state, with any core potentials it needs."""
    from pyscf import gto

    atoms = list(zip(numbers.tolist(), positions.tolist(), strict=True))
    cores = core_potentials(set(numbers.tolist()), basis)
    spin = int(numbers.sum() % 2)
    return gto.M(atom=atoms, unit="bohr", basis=basis, ecp=cores, spin=spin, verbose=0)


def converge(field: Any, guess: NDArray | None = None, max_spin_squared: float = np.inf) -> Any:
    """Run the SCF, by a second-order solver if need be, and check the spin state."""
    field.chkfile = None
    field.run(guess, conv_tol=1e-8)
    if not field.converged:
        field = field.newton().run(field.mo_coeff, field.mo_occ).undo_soscf()
    if not field.converged:
        raise CalculationError("the SCF did not converge")
    if field.mol.spin and (spin_squared := field.spin_square()[0]) > max_spin_squared:
        raise CalculationError(f"heavy spin contamination: <S^2> is {spin_squared:.2f}, not 0.75")
    return field


def internal_motions(masses: NDArray, positions: NDArray) -> NDArray:
    """Return orthonormal mass-weighted motions that neither shift nor turn the molecule."""
    centred = positions - np.average(positions, axis=0, weights=masses)
    shifts = np.tile(np.eye(3), len(masses))
    turns = np.cross(np.eye(3)[:, None], centred).reshape(3, -1)
    _, sizes, basis = np.linalg.svd(np.vstack([shifts, turns]) * np.sqrt(masses).repeat(3))
    return basis[(sizes > 0.01 * sizes[0]).sum() :]  # a linear molecule has one turn fewer


def _differentiated(engine: Engine, positions: NDArray, step_bohr: float) -> NDArray:
    """Return the Hessian from central differences of the gradient, along the internal motions."""
    motions = internal_motions(np.ones(len(positions)), positions)
    steps = step_bohr * motions.reshape(-1, *positions.shape)
    rows = [engine.evaluate(positions + s)[1] - engine.evaluate(positions - s)[1] for s in steps]
    matrix = np.reshape(rows, motions.shape) @ motions.T / (2 * step_bohr)
    return motions.T @ (matrix + matrix.T) @ motions / 2
