"""Stereochemistry as pairs of atoms on the same side, which no spelling or mirror image changes."""

from collections.abc import Iterator
from itertools import combinations, product

from rdkit import Chem

_SAME_SIDE = (Chem.BondStereo.STEREOZ, Chem.BondStereo.STEREOCIS)
_OPPOSITE_SIDES = (Chem.BondStereo.STEREOE, Chem.BondStereo.STEREOTRANS)
STEREO_BONDS = _SAME_SIDE + _OPPOSITE_SIDES
_TURNS = {Chem.ChiralType.CHI_TETRAHEDRAL_CW: 0, Chem.ChiralType.CHI_TETRAHEDRAL_CCW: 1}


def cis_across_double_bond(bond: Chem.Bond) -> list[tuple[int, int]]:
    """Return the pairs of heavy substituents on one side of a bond in `STEREO_BONDS`."""
    first, second = bond.GetStereoAtoms()
    references_cis = bond.GetStereo() in _SAME_SIDE
    ends = (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())
    substituents = [
        [n.GetIdx() for n in atom.GetNeighbors() if n.GetAtomicNum() > 1 and n.GetIdx() not in ends]
        for atom in (bond.GetBeginAtom(), bond.GetEndAtom())
    ]
    return [
        (i, j)
        for i, j in product(*substituents)
        if ((i == first) == (j == second)) == references_cis
    ]


def cis_on_ring(mol: Chem.Mol, ring: tuple[int, ...]) -> Iterator[tuple[int, int, int]]:
    """Yield `(atom, atom, separation)` for heavy 1,2- and 1,3-substituents on one face."""
    faces = [
        (position, substituent, face)
        for position, index in enumerate(ring)
        for substituent, face in _faces(
            mol.GetAtomWithIdx(index), ring[position - 1], ring[(position + 1) % len(ring)]
        )
    ]
    for (p, i, face_i), (q, j, face_j) in combinations(faces, 2):
        separation = min(q - p, len(ring) - (q - p))
        if face_i == face_j and i != j and separation in (1, 2):
            yield i, j, separation


def _faces(atom: Chem.Atom, before: int, after: int) -> Iterator[tuple[int, int]]:
    """Yield each heavy substituent of a ring's stereocentre, with the face (0 or 1) it is on."""
    turn = _TURNS.get(atom.GetChiralTag())
    if turn is None:
        return
    # The tag refers to the order of the atom's bonds, with an implicit hydrogen last.
    neighbours = [bond.GetOtherAtom(atom) for bond in atom.GetBonds()]
    order = [neighbour.GetIdx() for neighbour in neighbours]
    for place, neighbour in enumerate(neighbours):
        if neighbour.GetAtomicNum() > 1 and order[place] not in (before, after):
            places = [order.index(before), order.index(after), place]
            places.append(6 - sum(places))
            swaps = sum(a > b for a, b in combinations(places, 2))
            yield order[place], (swaps + turn) % 2
