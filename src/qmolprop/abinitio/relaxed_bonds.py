"""Quick GFN2-xTB bond energies, as labels for the bond model.

A bond's energy is E(A) + E(B) - E(parent), with no zero-point or thermal term. The radicals relax
from the parent's geometry, so all three share a conformer and most of its error cancels.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from qmolprop.abinitio.engines import TightBinding
from qmolprop.abinitio.minima import keeps_its_bonds, optimise
from qmolprop.chem.conformers import find_conformers
from qmolprop.errors import CalculationError
from qmolprop.units import (
    BOHR_ANGSTROM,
    HARTREE_KCAL_MOL,
)

_CONFORMERS_EMBEDDED, _CONFORMERS_RELAXED = 6, 2
_MAX_FORCE = 8e-4  # hartree a bohr
_SCF_ACCURACY = 1.0
_SHAKE_BOHR = 0.08  # a radical cut from a symmetric parent would otherwise stay on a saddle point


class RelaxedMolecule:
    """A molecule at the lowest xTB minimum of a few force-field conformers."""

    def __init__(self, mol: Chem.Mol) -> None:
        conformers = find_conformers(mol, _CONFORMERS_EMBEDDED)
        self.mol = conformers.mol
        minima = []
        for start in conformers.positions[:_CONFORMERS_RELAXED] / BOHR_ANGSTROM:
            with suppress(CalculationError):
                minima.append(_relax(self.mol, start))
        if not minima:
            raise CalculationError("no conformer of the parent reached a minimum with its bonds")
        self.energy, self.positions = min(minima, key=lambda minimum: minimum[0])

    def bond_energy_kcal_mol(self, bond_index: int) -> float:
        """Return the energy of an acyclic bond of `AddHs(mol)`, or raise `CalculationError`."""
        candidates = self._geminal_bonds(bond_index)
        if len(candidates) > 1:  # the hydrogen that leaves best is the one beside a pi system
            bond_index = min(candidates, key=self._unrelaxed_energy)
        rng = np.random.default_rng(0)
        products = sum(
            _relax(radical, start + rng.normal(0, _SHAKE_BOHR, start.shape))[0]
            for radical, start in self._radicals(bond_index)
        )
        return (products - self.energy) * HARTREE_KCAL_MOL

    def _geminal_bonds(self, bond_index: int) -> list[int]:
        """Return the bond and, if it holds a hydrogen, the same atom's other bonds to hydrogen."""
        bond = self.mol.GetBondWithIdx(bond_index)
        light, heavy = sorted((bond.GetBeginAtom(), bond.GetEndAtom()), key=Chem.Atom.GetAtomicNum)
        if light.GetAtomicNum() > 1:
            return [bond_index]
        return [b.GetIdx() for b in heavy.GetBonds() if b.GetOtherAtom(heavy).GetAtomicNum() == 1]

    def _unrelaxed_energy(self, bond_index: int) -> float:
        radicals = self._radicals(bond_index)
        return sum(_engine(radical).evaluate(start)[0] for radical, start in radicals)

    def _radicals(self, bond_index: int) -> list[tuple[Chem.Mol, NDArray]]:
        """Return the two fragments, each with its atoms' positions in the parent."""
        broken = Chem.FragmentOnBonds(self.mol, [bond_index], addDummies=False)
        atoms: list[tuple[int, ...]] = []
        fragments = Chem.GetMolFrags(
            broken, asMols=True, sanitizeFrags=False, fragsMolAtomMapping=atoms
        )
        pairs = zip(fragments, atoms, strict=True)
        return [(fragment, self.positions[list(own)]) for fragment, own in pairs]


def _engine(mol: Chem.Mol) -> TightBinding:
    return TightBinding(np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()]), _SCF_ACCURACY)


def _relax(mol: Chem.Mol, start: NDArray) -> tuple[float, NDArray]:
    if len(start) == 1:
        return _engine(mol).evaluate(start)[0], start
    energy, positions = optimise(_engine(mol), start, max_force=_MAX_FORCE)
    if not keeps_its_bonds(mol, positions):
        raise CalculationError("a radical rearranged or fell apart")
    return energy, positions
