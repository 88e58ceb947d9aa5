"""Which molecules and bonds have a homolysis that the bond model can speak of."""

from rdkit import Chem

from qmolprop.chem.bonds import Bond, breakable_bonds
from qmolprop.errors import InputError

ELEMENTS = ("C", "H", "N", "O", "S", "P", "F", "Cl", "Br", "I")
_CHARGED_OR_BORON = Chem.MolFromSmarts("[!+0,#5]")
_YLIDE = Chem.MolFromSmarts("[#15,#16,#53;+,+2,+3]-!@[C,N,O,S;-]")
_DIAZONIUM_YLIDE = Chem.MolFromSmarts("[C,N;-]-[N+]#N")


def homolytic_bonds(mol: Chem.Mol, smiles: str) -> list[Bond]:
    """Return the acyclic single bonds that break into two radicals, or raise `InputError`.

    Resonance forms are rewritten in place as the training data has them: [S+][O-] as S=O, and
    [N-][N+]#N as N=[N+]=[N-].
    """
    if "." in smiles and len(Chem.GetMolFrags(mol)) > 1:
        raise InputError("a salt or mixture: give one neutral molecule")
    # Radicals, isotopes and all foreign elements but boron can only be written in brackets.
    charged = (
        _check_atoms(mol) if "[" in smiles or mol.HasSubstructMatch(_CHARGED_OR_BORON) else set()
    )
    # The N-O of a nitro group or N-oxide is single only on paper, and would break into ions.
    bonds = [b for b in breakable_bonds(mol) if not (b.begin in charged and b.end in charged)]
    if not bonds:
        raise InputError("no acyclic single bond")
    return bonds


def _check_atoms(mol: Chem.Mol) -> set[int]:
    """Return the charged atoms, each of which has an opposite charge beside it."""
    if charge := Chem.GetFormalCharge(mol):
        raise InputError(f"an ion (charge {charge:+d}): only neutral molecules are covered")
    charged = set()
    for index in range(mol.GetNumAtoms()):
        atom = mol.GetAtomWithIdx(index)
        if atom.GetSymbol() not in ELEMENTS:
            raise InputError(f"{atom.GetSymbol()} is not among the elements {', '.join(ELEMENTS)}")
        if atom.GetNumRadicalElectrons():
            raise InputError("a radical: only closed-shell molecules are covered")
        if atom.GetAtomicNum() == 1 and atom.GetIsotope() > 1:
            raise InputError("deuterium and tritium change bond energies, and are not covered")
        if charge := atom.GetFormalCharge():
            if all(charge * other.GetFormalCharge() >= 0 for other in atom.GetNeighbors()):
                raise InputError("a zwitterion: give the uncharged form")
            charged.add(index)
    if charged:
        use_common_resonance_form(mol)
    return {index for index in charged if mol.GetAtomWithIdx(index).GetFormalCharge()}


def use_common_resonance_form(mol: Chem.Mol) -> None:
    """Rewrite ylides and diazo groups in place, as the training data has them."""

    def move_pair(donor: int, toward: int, acceptor: int) -> None:
        """Make the donor's lone pair a double bond, and pass its charge to the acceptor."""
        mol.GetBondBetweenAtoms(donor, toward).SetBondType(Chem.BondType.DOUBLE)
        for index, change in ((donor, 1), (acceptor, -1)):
            atom = mol.GetAtomWithIdx(index)
            atom.SetFormalCharge(atom.GetFormalCharge() + change)

    ylides, diazos = mol.GetSubstructMatches(_YLIDE), mol.GetSubstructMatches(_DIAZONIUM_YLIDE)
    for centre, donor in ylides:
        if (
            mol.GetAtomWithIdx(centre).GetFormalCharge()
            and mol.GetAtomWithIdx(donor).GetFormalCharge()
        ):
            move_pair(donor, centre, centre)
    for donor, middle, end in diazos:
        move_pair(donor, middle, end)
        mol.GetBondBetweenAtoms(middle, end).SetBondType(Chem.BondType.DOUBLE)
    if (ylides or diazos) and Chem.SanitizeMol(mol, catchErrors=True):
        raise InputError("separated charges that have no neutral form")
