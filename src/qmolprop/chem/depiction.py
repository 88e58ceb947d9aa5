"""2D coordinates in which no atom hides another."""

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdDepictor

# In RDKit's units, where a bond is 1.5 long.
_CLEARANCE, _MIN_BOND = 0.65, 0.95
_STEPS = np.array(
    [r * np.exp(2j * np.pi * n / 16) for r in (0.25, 0.5, 0.75, 1) for n in range(16)]
)
_STEP_COST = 0.1  # of equally clear places, the nearest wins


def lay_out(mol: Chem.Mol) -> None:
    """Give the molecule RDKit's layout, and move the atoms that a bridge puts on a bond."""
    rdDepictor.Compute2DCoords(mol, useRingTemplates=True)
    rdDepictor.StraightenDepiction(mol)
    conformer = mol.GetConformer()
    points = conformer.GetPositions()[:, :2] @ np.array([1, 1j])
    ends = np.array([(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in mol.GetBonds()], int)
    ends = ends.reshape(-1, 2)
    for atom in sorted(mol.GetAtoms(), key=Chem.Atom.GetDegree):
        index = atom.GetIdx()
        others = points[ends[(ends != index).all(axis=1)]]
        if not len(others) or _clearance(points[[index]], others)[0] >= _CLEARANCE:
            continue
        places = points[index] + np.append(0, _STEPS)
        neighbours = points[[other.GetIdx() for other in atom.GetNeighbors()]]
        is_allowed = np.abs(places[:, None] - neighbours).min(axis=1) >= _MIN_BOND
        merit = _clearance(places, others).clip(max=_CLEARANCE) * is_allowed
        points[index] = places[(merit - _STEP_COST * np.abs(places - points[index])).argmax()]
        conformer.SetAtomPosition(index, (points[index].real, points[index].imag, 0))


def _clearance(places: NDArray, bonds: NDArray) -> NDArray[np.float64]:
    """Return each place's distance from the nearest of the `(bonds, 2)` lines. All are complex."""
    offsets, lines = places[:, None] - bonds[:, 0], bonds[:, 1] - bonds[:, 0]
    along = (offsets * lines.conj()).real / (np.abs(lines) ** 2).clip(min=1e-9)
    return np.abs(offsets - along.clip(0, 1) * lines).min(axis=1)
