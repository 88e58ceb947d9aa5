"""Which nitrogens can take a proton, and what each amine does with CO2."""

from typing import NamedTuple

from rdkit import Chem

_ACYL = "$([C,S,P]=[O,S])"
_PLAIN = f"NX3;+0;!$(N-[{_ACYL}]);!$(N-N=O);!$(N-[N+](=O)[O-]);!$(N-C#N)"
# A lone pair that is free: not that of an amide, a pyrrole or a nitrile. The amino nitrogen of
# an amidine is left out too, since the proton goes to its imino nitrogen.
_BASIC = Chem.MolFromSmarts(
    f"[$([nX2;+0]),$([NX2;+0;$(N=[#6,#7]);!$(N=C=*);!$(N=[N+]=*)]),$([{_PLAIN};!$(N-C=[NX2])])]"
)
_AMINE = Chem.MolFromSmarts(f"[{_PLAIN};$(N-[#6]);!$(N-[!#6;!#1]);!$(N-C=N)]")
STRONG_BASE = Chem.MolFromSmarts("[$([NX3;+0;!$(N-[!$([CX4]);!#1])]),$([NX2]=[CX3][NX3])]")
_CLASSES = ("primary", "secondary", "tertiary")


class Amine(NamedTuple):
    """An amine nitrogen: `kind` is primary, secondary or tertiary."""

    atom: int
    kind: str
    hindered: bool

    @property
    def capacity(self) -> float:
        """Mol CO2 by stoichiometry: a carbamate takes two nitrogens, a bicarbonate one."""
        return 1.0 if self.hindered or self.kind == "tertiary" else 0.5


def basic_nitrogens(mol: Chem.Mol) -> list[int]:
    """Return the indices of the nitrogens that can take a proton, however weakly."""
    return _matches(mol, _BASIC)


def amines(mol: Chem.Mol) -> list[Amine]:
    """Classify each nitrogen with only carbon and hydrogen on it that is no amide or amidine.

    Hindered is primary on a tertiary carbon, or secondary on a secondary or tertiary one.
    """
    found = []
    for index in _matches(mol, _AMINE):
        carbons = mol.GetAtomWithIdx(index).GetNeighbors()
        branches = max(_carbon_class(carbon) for carbon in carbons)
        hindered = len(carbons) < 3 and branches >= 4 - len(carbons)
        found.append(Amine(index, _CLASSES[len(carbons) - 1], hindered))
    return found


def nitrogen_kind(mol: Chem.Mol, index: int) -> str:
    """Name the kind of a basic nitrogen."""
    atom = mol.GetAtomWithIdx(index)
    if atom.GetIsAromatic():
        return "aromatic"
    others = atom.GetNeighbors()
    if atom.GetTotalDegree() == 2:
        partner = max(atom.GetBonds(), key=Chem.Bond.GetBondTypeAsDouble).GetOtherAtom(atom)
        nitrogens = sum(other.GetAtomicNum() == 7 for other in partner.GetNeighbors())
        if partner.GetAtomicNum() == 7:
            return "azo"
        return ("imine", "amidine", "guanidine")[nitrogens - 1]
    if any(other.GetIsAromatic() for other in others):
        return "aniline"
    if hetero := [other.GetSymbol() for other in others if other.GetAtomicNum() != 6]:
        return {"N": "hydrazine", "O": "hydroxylamine"}.get(hetero[0], "amine")
    return f"{_CLASSES[len(others) - 1]} amine" if others else "ammonia"


def conjugate_acid(mol: Chem.Mol, index: int) -> str:
    """Return the SMILES of the molecule with a proton on that atom."""
    cation = Chem.Mol(mol)
    atom = cation.GetAtomWithIdx(index)
    atom.SetNumExplicitHs(atom.GetTotalNumHs() + 1)
    atom.SetNoImplicit(True)
    atom.SetFormalCharge(1)
    atom.UpdatePropertyCache(False)
    return Chem.MolToSmiles(cation)


def _carbon_class(carbon: Chem.Atom) -> int:
    """Return 1, 2 or 3 for a primary, secondary or tertiary sp3 carbon, and 0 for any other."""
    if carbon.GetTotalDegree() != 4:
        return 0
    return sum(other.GetAtomicNum() == 6 for other in carbon.GetNeighbors())


def _matches(mol: Chem.Mol, pattern: Chem.Mol) -> list[int]:
    return [index for (index,) in mol.GetSubstructMatches(pattern)]
