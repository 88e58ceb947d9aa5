"""A molecule's breakable bonds and their radicals, numbered as the bonds of `AddHs(mol)`."""

from collections.abc import Sequence
from typing import NamedTuple

from rdkit import Chem, rdBase

_HYDROGEN = "[H]"
_SINGLE, _NO_CHIRALITY = Chem.BondType.SINGLE, Chem.ChiralType.CHI_UNSPECIFIED


class Bond(NamedTuple):
    """An acyclic single bond. `end` is None for a hydrogen that is no atom of the molecule."""

    bond_index: int
    bond_type: str
    begin: int
    end: int | None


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
            bonds.append(Bond(index, _bond_type(symbols[begin], symbols[end]), begin, end))
    for begin, atom in enumerate(atoms):
        for _ in range(atom.GetTotalNumHs()):
            bonds.append(Bond(count, _bond_type(symbols[begin], "H"), begin, None))
            count += 1
    return bonds


def first_equivalents(mol: Chem.Mol, bonds: list[Bond]) -> list[Bond]:
    """Return, for each bond, the first one that the molecule's symmetry maps it to."""
    ranks = list(Chem.CanonicalRankAtoms(mol, breakTies=False))
    first: dict[frozenset[int], Bond] = {}
    return [
        first.setdefault(frozenset((ranks[b.begin], -1 if b.end is None else ranks[b.end])), b)
        for b in bonds
    ]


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
    second = second or _HYDROGEN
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


def _bond_type(first: str, second: str) -> str:
    return f"{first}-{second}" if first <= second else f"{second}-{first}"
