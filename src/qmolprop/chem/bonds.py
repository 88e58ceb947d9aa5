"""A molecule's breakable bonds and their radicals, numbered as the bonds of `AddHs(mol)`."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from rdkit import Chem, rdBase

from qmolprop.errors import InputError

HYDROGEN = "[H]"
_ION_PAIR = Chem.MolFromSmarts("[+{1-}]-[-{1-}]")
_BOND_TYPE = re.compile("[a-z]{1,2}-[a-z]{1,2}")
_ACYCLIC_SINGLE = Chem.MolFromSmarts("*-!@*")
_NO_CHIRALITY = Chem.ChiralType.CHI_UNSPECIFIED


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
        atoms = list(map(mol.GetAtomWithIdx, range(mol.GetNumAtoms())))
        self.symbols = list(map(Chem.Atom.GetSymbol, atoms))
        hydrogens = map(Chem.Atom.GetTotalNumHs, atoms)
        self.by_index = {b.bond_index: b for b in _list_bonds(mol, self.symbols, hydrogens)}
        self._radicals: dict[Bond, tuple[str, str]] = {}

    @cached_property
    def homolytic(self) -> list[Bond]:
        """The bonds that break into radicals. A nitro group's N-O would break into ions."""
        pairs = self._mol.GetSubstructMatches(_ION_PAIR)
        ionic = {self._mol.GetBondBetweenAtoms(*pair).GetIdx() for pair in pairs}
        return [bond for index, bond in self.by_index.items() if index not in ionic]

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

    def reaction(self, bond: Bond) -> str:
        """Return a reaction SMILES that is the same for every spelling of the molecule."""
        return f"{self._parent}>>{'.'.join(self.radicals(bond))}"

    @cached_property
    def _parent(self) -> str:
        return Chem.MolToSmiles(self._mol)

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
    return list(MoleculeBonds(mol).by_index.values())


def _list_bonds(mol: Chem.Mol, symbols: list[str], hydrogens: Iterable[int]) -> list[Bond]:
    bonds, count = [], mol.GetNumBonds()
    for pair in mol.GetSubstructMatches(_ACYCLIC_SINGLE, maxMatches=2 * count):
        bond = mol.GetBondBetweenAtoms(*pair)
        begin, end = pair if bond.GetBeginAtomIdx() == pair[0] else pair[::-1]
        bonds.append(Bond(bond.GetIdx(), bond_type_name(symbols[begin], symbols[end]), begin, end))
    bonds.sort()
    for begin, n_hydrogens in enumerate(hydrogens):
        if n_hydrogens:
            bond_type = bond_type_name(symbols[begin], "H")
            bonds += [Bond(count + n, bond_type, begin, None) for n in range(n_hydrogens)]
            count += n_hydrogens
    return bonds


def radicals(mol: Chem.Mol, bond: Bond, has_stereo: bool = True) -> tuple[str, str]:
    """Return the SMILES of the two radicals that breaking `bond` leaves, in sorted order.

    It is quicker if told that the molecule has no stereo marks.
    """
    if bond.end is None and bond.bond_type == "C-H" and not has_stereo:
        return _sorted_pair(_smiles_less_hydrogen(mol, bond.begin), HYDROGEN)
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
    if has_stereo or bond.end is None:
        smiles = Chem.MolToSmiles(broken)
    else:  # this writer does not copy each radical first, but would keep stale stereo marks
        smiles = Chem.MolFragmentToSmiles(broken, range(broken.GetNumAtoms()))
    first, _, second = smiles.partition(".")
    return _sorted_pair(first, second or HYDROGEN)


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


def _sorted_pair(first: str, second: str) -> tuple[str, str]:
    return (first, second) if first <= second else (second, first)


def _smiles_less_hydrogen(mol: Chem.Mol, carbon: int) -> str:
    """Change the atom and change it back: most bonds are C-H, and a copy adds a third to each."""
    atom = mol.GetAtomWithIdx(carbon)
    written, is_fixed = atom.GetNumExplicitHs(), atom.GetNoImplicit()
    unpaired = atom.GetNumRadicalElectrons()
    _make_radical(atom, lost_hydrogens=1)
    smiles = Chem.MolToSmiles(mol)
    atom.SetNumExplicitHs(written)
    atom.SetNoImplicit(is_fixed)
    atom.SetNumRadicalElectrons(unpaired)
    atom.UpdatePropertyCache(False)
    return smiles


def _make_radical(atom: Chem.Atom, lost_hydrogens: int) -> None:
    atom.SetNumExplicitHs(atom.GetTotalNumHs() - lost_hydrogens)
    atom.SetNoImplicit(True)
    atom.SetNumRadicalElectrons(1)
    atom.SetChiralTag(_NO_CHIRALITY)
    atom.UpdatePropertyCache(False)


def bond_type_name(first: str, second: str) -> str:
    """Return two symbols in alphabetical order, such as `C-H` or `H-O`."""
    return f"{first}-{second}" if first <= second else f"{second}-{first}"
