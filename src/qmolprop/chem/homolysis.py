"""Which molecules have a homolysis that the bond model can speak of."""

from rdkit import Chem

from qmolprop.chem.standardise import HEAVY_HYDROGEN, Molecule
from qmolprop.errors import InputError

ELEMENTS = ("C", "H", "N", "O", "S", "P", "B", "Si", "F", "Cl", "Br", "I")


def check_homolysis(molecule: Molecule) -> None:
    """Raise `InputError` unless this is one neutral, closed-shell molecule with a bond to break."""
    smiles, mol = molecule.smiles, molecule.mol
    if "H" in smiles and mol.HasSubstructMatch(HEAVY_HYDROGEN):
        raise InputError("deuterium and tritium change bond energies, and are not covered")
    if "." in smiles and len(Chem.GetMolFrags(mol)) > 1:
        raise InputError("a salt or mixture: give one neutral molecule")
    if "[" in smiles or "|" in smiles:  # all else is plain atoms of the covered elements
        _check_atoms(mol)
    if not molecule.bonds.homolytic:
        has_rings = mol.GetRingInfo().NumRings()
        raise InputError(
            "no acyclic single bond" + (", and ring bonds are left out" if has_rings else "")
        )


def is_covered(molecule: Molecule) -> bool:
    """Say whether `check_homolysis` passes."""
    try:
        check_homolysis(molecule)
    except InputError:
        return False
    return True


def _check_atoms(mol: Chem.Mol) -> None:
    if charge := Chem.GetFormalCharge(mol):
        raise InputError(f"an ion (charge {charge:+d}): only neutral molecules are covered")
    for index in range(mol.GetNumAtoms()):
        atom = mol.GetAtomWithIdx(index)
        if atom.GetSymbol() not in ELEMENTS:
            raise InputError(f"{atom.GetSymbol()} is not among the elements {', '.join(ELEMENTS)}")
        if atom.GetNumRadicalElectrons():
            raise InputError("a radical: only closed-shell molecules are covered")
        charge = atom.GetFormalCharge()
        if charge and all(charge * other.GetFormalCharge() >= 0 for other in atom.GetNeighbors()):
            raise InputError("a zwitterion: give the uncharged form")
