"""Atoms' names, such as C3, by the numbering of the user's own drawing or SMILES."""

import re

from rdkit import Chem, rdBase

from qmolprop.chem.bonds import Bond
from qmolprop.chem.standardise import Molecule

_MAX_MATCHES = 2000
_HYDROGEN_OR_MAP = re.compile(r"\[\d*H|:")  # where atoms do not simply count up
_AROMATIC_NITROGEN = Chem.MolFromSmarts("[nD2]")
_KEEP_HYDROGENS = Chem.SmilesParserParams()
_KEEP_HYDROGENS.removeHs = False
_SAME_DEGREES = Chem.AdjustQueryParameters.NoAdjustments()
_SAME_DEGREES.adjustHeavyDegree = True
_SAME_DEGREES.adjustHeavyDegreeFlags = Chem.AdjustQueryWhichFlags.ADJUST_IGNORENONE


class AtomNames:
    """Names for a molecule's atoms, by their places in the SMILES `drawn`, counted from 1.

    If each heavy atom has its own map number, those count instead. `drawn` may be a salt or another
    spelling of the molecule; by default it is the molecule's own SMILES.
    """

    def __init__(self, molecule: Molecule, drawn: str | None = None) -> None:
        self.molecule, drawn = molecule, drawn or molecule.smiles
        self.numbers = list(range(1, molecule.mol.GetNumAtoms() + 1))
        self._hydrogens: dict[int, list[int]] = {}  # the numbers of those drawn, by their atom
        if drawn != molecule.smiles or _HYDROGEN_OR_MAP.search(drawn):
            self._number_as_in(drawn)
        self.symbols = molecule.bonds.symbols

    def of_atom(self, index: int) -> str:
        """Return a name such as `C3`."""
        return f"{self.symbols[index]}{self.numbers[index]}"

    def of_bond(self, bond: Bond) -> tuple[str, str]:
        """Return its atoms' names in order. A hydrogen comes last, with a number if it is drawn."""
        if bond.end is not None:
            first, second = sorted((bond.begin, bond.end), key=self._place_in_a_name)
            return self.of_atom(first), self.of_atom(second)
        drawn = self._hydrogens.get(bond.begin, [])
        if drawn:
            bonds = self.molecule.bonds.by_index.values()
            place = [b for b in bonds if b.begin == bond.begin and b.end is None].index(bond)
            drawn = drawn[place:]
        return self.of_atom(bond.begin), f"H{drawn[0]}" if drawn else "H"

    def _place_in_a_name(self, index: int) -> tuple[bool, int]:
        return self.symbols[index] == "H", self.numbers[index]

    def _number_as_in(self, drawn: str) -> None:
        with rdBase.BlockLogs():
            whole = Chem.MolFromSmiles(drawn, _KEEP_HYDROGENS)
            atoms = list(whole.GetAtoms())
            for atom in atoms:
                atom.SetIntProp("place", atom.GetIdx())
            heavy = Chem.RemoveHs(whole)
        matched = [heavy.GetAtomWithIdx(index) for index in _match(self.molecule.mol, heavy)]
        own = [atoms[atom.GetIntProp("place")] for atom in matched]
        maps = [atom.GetAtomMapNum() for atom in own if atom.GetAtomicNum() > 1]
        has_maps = all(maps) and len(set(maps)) == len(maps)

        def number(atom: Chem.Atom) -> int:
            return atom.GetAtomMapNum() if has_maps else atom.GetIdx() + 1

        self.numbers = list(map(number, own))
        for index, atom in enumerate(own):
            found = {number(other) for other in atom.GetNeighbors() if other.GetAtomicNum() == 1}
            self._hydrogens[index] = sorted(found - {0, *self.numbers})


def _match(mol: Chem.Mol, drawn: Chem.Mol) -> tuple[int, ...]:
    """Return each atom's index in `drawn`, where charges, protons and double bonds may differ."""
    query = Chem.AdjustQueryProperties(mol, _SAME_DEGREES)
    for (index,) in mol.GetSubstructMatches(_AROMATIC_NITROGEN):  # no bond tells NH from N there
        hydrogens = mol.GetAtomWithIdx(index).GetTotalNumHs()
        query.GetAtomWithIdx(index).ExpandQuery(Chem.AtomFromSmarts(f"[#7;H{hydrogens},!+0]"))
    if exact := drawn.GetSubstructMatch(query, useChirality=True):
        return exact
    skeleton = Chem.RWMol(mol)
    for atom in mol.GetAtoms():
        skeleton.ReplaceAtom(atom.GetIdx(), Chem.AtomFromSmarts(f"[#{atom.GetAtomicNum()}]"))
    for bond in mol.GetBonds():
        skeleton.ReplaceBond(bond.GetIdx(), Chem.BondFromSmarts("~"))

    def agreement(match: tuple[int, ...]) -> int:
        ends = ((b, match[b.GetBeginAtomIdx()], match[b.GetEndAtomIdx()]) for b in mol.GetBonds())
        atoms = zip(mol.GetAtoms(), map(drawn.GetAtomWithIdx, match), strict=True)
        return sum(own.GetTotalNumHs() == other.GetTotalNumHs() for own, other in atoms) + sum(
            bond.GetBondType() == drawn.GetBondBetweenAtoms(begin, end).GetBondType()
            for bond, begin, end in ends
        )

    matches = drawn.GetSubstructMatches(skeleton, uniquify=False, maxMatches=_MAX_MATCHES)
    return max(matches, key=agreement)
