"""Molecules that the bond table lacks, made by substitution: crowded, halogenated or small."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rdkit import Chem, rdBase

from qmolprop.chem.molecules import parse

_CUTTABLE_BOND = Chem.MolFromSmarts("[!#1;+0]-!@[!#1;+0]")
# Substituent -> how often it is drawn.
_ON_CARBON = {
    "[H]": 14, "C": 14, "CC": 4, "C(C)C": 4, "C(C)(C)C": 5, "CC(C)(C)C": 1, "C9CCCCC9": 1,
    "c9ccccc9": 10, "c9ccccc9C": 1, "c9ccc(OC)cc9": 0.7, "c9c(C)cccc9C": 0.5, "c9ccccn9": 0.5,
    "Cc9ccccc9": 0.7, "C=C": 2, "C#C": 0.7, "C#N": 3, "C(=O)OC": 2, "C(C)=O": 1.5, "C(N)=O": 0.5,
    "C(=O)c9ccccc9": 0.7, "OC": 2, "O": 1.5, "N(C)C": 1, "N": 0.7, "SC": 0.7, "C(F)(F)F": 1.5,
    "F": 1, "Cl": 1.5, "Br": 0.4, "[N+](=O)[O-]": 0.5, "[Si](C)(C)C": 0.4,
}  # fmt: skip
_ON_HETEROATOM = {
    "[H]": 6, "C": 10, "CC": 3, "C(C)C": 4, "C(C)(C)C": 6, "c9ccccc9": 8, "c9ccc(C)cc9": 1,
    "c9ccccc9C": 1, "C(C)=O": 2, "C(=O)OC": 1, "C(F)(F)F": 1, "F": 1, "Cl": 0.7, "OC": 1,
    "[Si](C)(C)C": 0.5,
}  # fmt: skip
_ON_RING = {
    "[H]": 16, "C": 6, "C(C)C": 2, "C(C)(C)C": 6, "c9ccccc9": 1, "OC": 2, "O": 1.5, "N": 0.7,
    "N(C)C": 0.5, "Cl": 1, "Br": 0.5, "I": 0.3, "F": 0.7, "C#N": 0.7, "C(C)=O": 1, "C(=O)O": 0.5,
    "[N+](=O)[O-]": 1, "C(F)(F)F": 0.7,
}  # fmt: skip
# Radicals, with their centre first. {c}, {h} and {r} take a substituent from the tables above,
# and {alkyl} and {aryl} a whole group.
_ALKYLS = {
    "C({c})({c}){c}": 30, "C7({c})CCCCC7": 1.5, "C7({c})CCCC7": 1, "C78CC6CC(CC(C6)C7)C8": 0.7,
    "C7({c})c8ccccc8-c8ccccc87": 1, "C7({c})c8ccccc8Oc8ccccc87": 0.4, "C7({c})C=CC=C7": 0.4,
    "C7({c})c8ccccc8Cc8ccccc87": 0.4, "C7({c})C(=O)Oc8ccccc87": 0.3, "C7({c})C=CCC=C7": 0.4,
}  # fmt: skip
_ARYL = "c7c({r})cc({r})cc7{r}"
_RADICALS = {
    "{alkyl}": 44, "{aryl}": 4, "C(=O){alkyl}": 2, "C(=O){aryl}": 1, "C({c})=C({c}){c}": 1.5,
    "N({h}){h}": 9, "N({h}){aryl}": 2.5, "n7c8ccccc8c8ccccc87": 0.3, "N7C(=O)CCC7=O": 0.4,
    "N7c8ccccc8Sc8ccccc87": 0.3, "N=N{alkyl}": 4, "N=N{aryl}": 0.5, "N=O": 0.7,
    "[N+](=O)[O-]": 0.7, "O{alkyl}": 4, "O{aryl}": 6, "OO{alkyl}": 1, "OC(=O){h}": 1.5,
    "ON({h}){h}": 2, "ON7C(C)(C)CCCC7(C)C": 1, "ON=C({c}){c}": 0.7, "S{alkyl}": 2, "S{aryl}": 2,
    "SS{h}": 0.5, "SC(=S){h}": 0.5, "S(=O)(=O){h}": 1.2, "S(=O){h}": 0.6, "P({h}){h}": 1.2,
    "P(=O)({h}){h}": 1, "[Si]({h})({h}){h}": 2, "B({h}){h}": 1,
}  # fmt: skip
_ATOMS = {"[H]": 10, "F": 1, "Cl": 2, "Br": 2, "I": 1, "O": 2, "C": 3}
_CHAIN_LINKS = {
    "C(F)(F)": 30, "C(F)(C(F)(F)F)": 3, "C": 4, "C(F)": 2, "C(F)(Cl)": 2, "C(Cl)(Cl)": 1.5,
    "C(Cl)": 1.5, "C(F)(Br)": 0.5, "C(F)(F)OC(F)(F)": 3, "C(F)=C(F)": 0.7,
}  # fmt: skip
_CHAIN_ENDS = {
    "F": 20, "[H]": 4, "Cl": 3, "Br": 1.5, "I": 1.5, "C(=O)O": 5, "S(=O)(=O)O": 3, "CO": 2,
    "CCO": 2, "S(=O)(=O)N": 1, "S(=O)(=O)NC": 1, "S(=O)(=O)F": 1, "C(=O)F": 1, "C(N)=O": 1,
    "C(=O)OC": 1, "C=C": 1, "OC": 1, "P(=O)(O)O": 0.7, "c9ccccc9": 0.7, "C#N": 0.5, "C(C)=O": 0.7,
    "N(C(F)(F)F)C(F)(F)F": 0.5,
}  # fmt: skip


def crowded_molecule(rng: random.Random) -> tuple[str, int]:
    """Return a SMILES and the index of its crowded bond.

    That bond joins a substituted radical to its twin, to an atom or small group, or to another.
    """
    first = _fill(_draw(_RADICALS, rng), rng)
    partners = [first, _draw(_ATOMS, rng), _fill(_draw(_RADICALS, rng), rng)]
    (second,) = rng.choices(partners, [2, 3, 5])
    # A ring-closure label joins the two centres, wherever their substituents stand.
    joined = parse(f"{_with_open_bond(first)}.{_with_open_bond(second)}")
    smiles = Chem.MolToSmiles(joined)
    order = list(joined.GetPropsAsDict(True, True)["_smilesAtomOutputOrder"])
    mol, centre = Chem.AddHs(parse(smiles)), order.index(0)
    if second == "[H]":
        neighbours = mol.GetAtomWithIdx(centre).GetNeighbors()
        partner = next(atom.GetIdx() for atom in neighbours if atom.GetAtomicNum() == 1)
    else:
        partner = order.index(Chem.MolFromSmiles(first, sanitize=False).GetNumHeavyAtoms())
    return smiles, mol.GetBondBetweenAtoms(centre, partner).GetIdx()


def halogenated_chain(rng: random.Random) -> str:
    """Return a chain of 3 to 8 mostly fluorinated links between two end groups."""
    links = "".join(_draw(_CHAIN_LINKS, rng) for _ in range(rng.randint(2, 7)))
    return f"C({_draw(_CHAIN_ENDS, rng)})(F)(F){links}{_draw(_CHAIN_ENDS, rng)}"


def recombined_molecules(
    parents: Sequence[str], n: int, max_heavy_atoms: int, rng: random.Random
) -> list[str]:
    """Return `n` molecules, each a part of one parent joined to a part of another. Some repeat.

    A part takes the place of one of its size, on an atom of the element that it came from.
    """
    cuts: list[tuple[Chem.Mol, tuple]] = []
    distinct: dict[tuple, dict[str, Chem.Mol]] = defaultdict(dict)
    for smiles in rng.sample(list(parents), min(n, len(parents))):
        if (mol := parse(smiles)).GetNumHeavyAtoms() <= max_heavy_atoms and (
            bonds := mol.GetSubstructMatches(_CUTTABLE_BOND)
        ):
            first, second = _parts(mol, rng.choice(bonds))
            for kept, replaced in ((first, second), (second, first)):
                kind = kept.element, replaced.size
                cuts.append((kept.mol, kind))
                distinct[kind][Chem.MolToSmiles(replaced.mol)] = replaced.mol
    alike = {kind: list(parts.values()) for kind, parts in distinct.items()}
    pairs = [(kept, rng.choice(alike[kind])) for kept, kind in rng.choices(cuts, k=n)]
    with rdBase.BlockLogs():  # the parts may disagree on a double bond's geometry
        return [Chem.MolToSmiles(Chem.molzip(*pair)) for pair in pairs]


class _Part(NamedTuple):
    """One side of a cut bond, with a dummy atom in place of the other."""

    mol: Chem.Mol
    element: int  # of the atom that held the bond
    size: int


def _parts(mol: Chem.Mol, ends: tuple[int, int]) -> Iterator[_Part]:
    cut = Chem.FragmentOnBonds(mol, [mol.GetBondBetweenAtoms(*ends).GetIdx()], dummyLabels=[(0, 0)])
    for part in Chem.GetMolFrags(cut, asMols=True):
        dummy = part.GetAtomWithIdx(part.GetNumAtoms() - 1)
        dummy.SetAtomMapNum(1)
        yield _Part(part, dummy.GetNeighbors()[0].GetAtomicNum(), part.GetNumAtoms())


def _draw(weights: Mapping[str, float], rng: random.Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _fill(template: str, rng: random.Random) -> str:
    text = template.replace("{alkyl}", _draw(_ALKYLS, rng)).replace("{aryl}", _ARYL)
    for place, table in (("{c}", _ON_CARBON), ("{h}", _ON_HETEROATOM), ("{r}", _ON_RING)):
        substituent = _draw(table, rng)
        while place in text:
            text = text.replace(place, substituent, 1)
            if rng.random() > 1 / 3:  # real compounds often repeat a substituent
                substituent = _draw(table, rng)
    return text


def _with_open_bond(radical: str) -> str:
    """Write the bond label 1 behind the first atom."""
    length = radical.index("]") + 1 if radical[0] == "[" else 2 if radical in ("Cl", "Br") else 1
    return f"{radical[:length]}1{radical[length:]}"
