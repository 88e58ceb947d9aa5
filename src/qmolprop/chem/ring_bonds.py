"""Ring bonds, which the bond model leaves out: breaking one gives a diradical, not two radicals."""

from rdkit import Chem

from qmolprop.chem.bonds import bond_type_name
from qmolprop.chem.numbering import AtomNames

_SINGLE = Chem.MolFromSmarts("*-@*")
# The kinds that can be weak, and about the least that one takes to break, in kcal/mol.
_WEAK_KINDS = [
    (Chem.MolFromSmarts(pattern), energy)
    for pattern, energy in {
        "[#8]-@[#8]": 25,
        "[#7]-,:;@[#8]": 40,
        "[#16]-@[#16]": 45,
        "[N;+0]-@[N;+0]": 45,
        "[r3]-@[r3]": 45,
        "[r3,r4]-@[r3,r4]": 55,
    }.items()
]
_MAX_SMALL_RING = 4


def ring_note(names: AtomNames, weakest_listed: float) -> str:
    """Say which ring bonds are left out, and which may be weaker than that many kcal/mol."""
    mol = names.molecule.mol
    if not mol.GetRingInfo().NumRings():
        return ""
    symbols, pairs = names.symbols, mol.GetSubstructMatches(_SINGLE)
    types = sorted({bond_type_name(symbols[begin], symbols[end]) for begin, end in pairs})
    notes = [f"the {', '.join(types)} bonds in rings are left out"] if types else []
    if weak := _weakest_kind(mol, weakest_listed):
        ordered = (sorted(pair, key=names.numbers.__getitem__) for pair in weak)
        listed = ", ".join("-".join(map(names.of_atom, pair)) for pair in ordered)
        notes.append(f"WARNING: the weakest bond is likely a ring bond that is left out: {listed}")
    return "; ".join(notes)


def _weakest_kind(mol: Chem.Mol, limit: float) -> list[tuple[int, int]]:
    rings = mol.GetRingInfo()

    def is_weak(begin: int, end: int) -> bool:
        """A bond between two small rings may itself lie in a large one."""
        size = rings.MinBondRingSize(mol.GetBondBetweenAtoms(begin, end).GetIdx())
        has_carbon = any(mol.GetAtomWithIdx(index).GetAtomicNum() == 6 for index in (begin, end))
        return size <= _MAX_SMALL_RING or not has_carbon

    for pattern, energy in _WEAK_KINDS:
        matches = mol.GetSubstructMatches(pattern) if energy < limit else ()
        if found := [pair for pair in matches if is_weak(*pair)]:
            return found
    return []
