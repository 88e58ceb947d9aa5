"""A molecule's breakable bonds and their radicals, numbered as the bonds of `AddHs(mol)`."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rdkit import Chem, rdBase

from qmolprop.errors import InputError

HYDROGEN = "[H]"
_CHARGED = Chem.MolFromSmarts("[!+0]")
_BOND_TYPE = re.compile("[a-z]{1,2}-[a-z]{1,2}")
_SINGLE, _NO_CHIRALITY = Chem.BondType.SINGLE, Chem.ChiralType.CHI_UNSPECIFIED


class Bond(NamedTuple):
    """An acyclic single bond. `end` is None for a hydrogen that is no atom of the molecule."""

    bond_index: int
    bond_type: str
    begin: int
    end: int | None


class MoleculeBonds:
    """One molecule's breakable bonds. Equivalent ones share their radicals, which are made once."""

    def __init__(self, mol: Chem.Mol, has_stereo: bool = True) -> None:
        self._mol, self._has_stereo = mol, has_stereo
        self.by_index = {bond.bond_index: bond for bond in breakable_bonds(mol)}
        self._radicals: dict[Bond, tuple[str, str]] = {}

    @cached_property
    def homolytic(self) -> list[Bond]:
        """The bonds that break into radicals. A nitro group's N-O would break into ions."""
        charged = {index for (index,) in self._mol.GetSubstructMatches(_CHARGED)}
        return [b for b in self.by_index.values() if b.begin not in charged or b.end not in charged]

    @cached_property
    def first_equivalent(self) -> dict[Bond, Bond]:
        """For each bond, the first one that the molecule's symmetry maps it to."""
        ranks = list(Chem.CanonicalRankAtoms(self._mol, breakTies=False))
        first: dict[frozenset[int], Bond] = {}
        return {
            b: first.setdefault(
                frozenset((ranks[b.begin], -1 if b.end is None else ranks[b.end])), b
            )
            for b in self.by_index.values()
        }

    @cached_property
    def distinct(self) -> list[Bond]:
        """The homolytic bonds, with one for each set of equivalent ones."""
        return [bond for bond in self.homolytic if self.first_equivalent[bond] is bond]

    def radicals(self, bond: Bond) -> tuple[str, str]:
        """Return the SMILES of the bond's two radicals, in sorted order."""
        first = self.first_equivalent[bond]
        if first not in self._radicals:
            self._radicals[first] = radicals(self._mol, first, self._has_stereo)
        return self._radicals[first]

    def at_index(self, index: float, bond_type: str = "", fragments: Sequence[str] = ()) -> Bond:
        """Return the bond that a table's row names, or raise `InputError` if the row is at odds."""
        bond = self.by_index.get(index)  # type: ignore[call-overload]
        if bond is None:
            raise InputError("bond_index is not that of an acyclic single bond")
        elements = "-".join(sorted(bond_type.lower().split("-")))
        if _BOND_TYPE.fullmatch(elements) and elements != bond.bond_type.lower():
            raise InputError("bond_index points at another kind of bond than bond_type")
        if fragments and all(fragments) and not same_radicals(self.radicals(bond), fragments):
            raise InputError("bond_index does not lead to fragment1 and fragment2")
        return bond


def breakable_bonds(mol: Chem.Mol) -> list[Bond]:
    """List the acyclic single bonds, those to hydrogen included, in order."""
    atoms = [mol.GetAtomWithIdx(index) for index in range(mol.GetNumAtoms())]
    symbols = [atom.GetSymbol() for atom in atoms]
    bonds = []
    count = mol.GetNumBonds()
    for index in range(count):
        bond = mol.GetBondWithIdx(index)
        if bond.GetBondType() == _SINGLE and not bond.IsInRing():
            begin, end = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            bonds.append(Bond(index, bond_type_name(symbols[begin], symbols[end]), begin, end))
    for begin, atom in enumerate(atoms):
        for _ in range(atom.GetTotalNumHs()):
            bonds.append(Bond(count, bond_type_name(symbols[begin], "H"), begin, None))
            count += 1
    return bonds


def radicals(mol: Chem.Mol, bond: Bond, has_stereo: bool = True) -> tuple[str, str]:
    """Return the SMILES of the two radicals that breaking `bond` leaves, in sorted order.

    It is quicker if told that the molecule has no stereo marks.
    """
    broken = Chem.RWMol(mol)
    ends = [broken.GetAtomWithIdx(bond.begin)]
    if bond.end is not None:
        ends.append(broken.GetAtomWithIdx(bond.end))
    # A radical on a pyrrole-like atom ends the ring's aromaticity; no other break changes it.
    dearomatised = bond.bond_type not in ("C-H", "C-C") and any(
        atom.GetIsAromatic() and atom.GetAtomicNum() != 6 for atom in ends
    )
    if dearomatised:
        Chem.Kekulize(broken, clearAromaticFlags=True)
    for atom in ends:
        _make_radical(atom, lost_hydrogens=2 - len(ends))
    if bond.end is not None:
        broken.RemoveBond(bond.begin, bond.end)
    if dearomatised:
        Chem.SanitizeMol(broken)
    if has_stereo:
        broken.ClearProp("_StereochemDone")  # the writer then drops those that the break removed
    first, _, second = Chem.MolToSmiles(broken).partition(".")
    second = second or HYDROGEN
    return (first, second) if first <= second else (second, first)


def same_radicals(first: Sequence[str], second: Sequence[str]) -> bool:
    """Say whether two pairs of SMILES are the same radicals, whatever their order and stereo."""
    return set(first) == set(second) or _constitution(first) == _constitution(second)


def _constitution(fragments: Sequence[str]) -> str | None:
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(".".join(map(str, fragments)))
        if mol is None:
            return None
        Chem.RemoveStereochemistry(mol)
        return Chem.MolToSmiles(Chem.RemoveHs(mol))


def _make_radical(atom: Chem.Atom, lost_hydrogens: int) -> None:
    atom.SetNumExplicitHs(atom.GetTotalNumHs() - lost_hydrogens)
    atom.SetNoImplicit(True)
    atom.SetNumRadicalElectrons(1)
    atom.SetChiralTag(_NO_CHIRALITY)
    atom.UpdatePropertyCache(False)


def bond_type_name(first: str, second: str) -> str:
    """Return two symbols in alphabetical order, such as `C-H` or `H-O`."""
    return f"{first}-{second}" if first <= second else f"{second}-{first}"
