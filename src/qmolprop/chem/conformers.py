"""Force-field conformers, the same for every spelling of a molecule."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolDescriptors

from qmolprop.errors import InputError
from qmolprop.units import HARTREE_KCAL_MOL, ROOM_KT_HARTREE

_SAME_ENERGY_KCAL_MOL = 0.01


class Conformers(NamedTuple):
    """Distinct minima, the lowest first. `mol` is `AddHs` of the molecule as it was written."""

    mol: Chem.Mol
    positions: NDArray[np.float64]  # (conformers, atoms, 3), in angstrom
    energies: NDArray[np.float64]  # kcal/mol above the lowest

    @property
    def numbers(self) -> NDArray[np.int64]:
        return np.array([atom.GetAtomicNum() for atom in self.mol.GetAtoms()])

    @property
    def populations(self) -> NDArray[np.float64]:
        """Boltzmann weights at 298 K."""
        weights = np.exp(-self.energies / (ROOM_KT_HARTREE * HARTREE_KCAL_MOL))
        return weights / weights.sum()


def find_conformers(mol: Chem.Mol, max_tries: int) -> Conformers:
    """Embed by ETKDG, more often for a flexible molecule, and relax with MMFF94, or else UFF."""
    with rdBase.BlockLogs():
        written = Chem.AddHs(mol)
        keep_hydrogens = Chem.SmilesParserParams()
        keep_hydrogens.removeHs = False
        canonical = Chem.MolFromSmiles(Chem.MolToSmiles(written), keep_hydrogens)
        order = written.GetPropsAsDict(True, True)["_smilesAtomOutputOrder"]
        freedom = rdMolDescriptors.CalcNumRotatableBonds(canonical, strict=False)
        freedom += rdMolDescriptors.CalcNumAliphaticRings(canonical)
        settings = rdDistGeom.ETKDGv3()
        settings.randomSeed, settings.useRandomCoords, settings.maxIterations = 1, True, 50
        if not rdDistGeom.EmbedMultipleConfs(canonical, min(3**freedom, max_tries), settings):
            raise InputError(f"no 3D structure was found for {Chem.MolToSmiles(mol)}")
        relax = (
            rdForceFieldHelpers.MMFFOptimizeMoleculeConfs
            if rdForceFieldHelpers.MMFFHasAllMoleculeParams(canonical)
            else rdForceFieldHelpers.UFFOptimizeMoleculeConfs
        )
        try:
            energies = np.array([energy for _, energy in relax(canonical, maxIters=1000)])
        except RuntimeError as error:  # UFF lacks some kinds of hypervalent atom
            raise InputError(f"no force field covers {Chem.MolToSmiles(mol)}") from error
    positions = np.array([conformer.GetPositions() for conformer in canonical.GetConformers()])
    ranked = np.argsort(energies, kind="stable")
    kept = ranked[np.diff(energies[ranked], prepend=-np.inf) > _SAME_ENERGY_KCAL_MOL]
    return Conformers(
        written, positions[kept][:, np.argsort(list(order))], energies[kept] - energies.min()
    )
