"""A coarse class for each compound, to group errors by."""

from rdkit import Chem

from qmolprop.chem.molecules import parse

# The first that matches counts.
_CLASSES = {
    name: Chem.MolFromSmarts(pattern)
    for name, pattern in {
        "acid": "[CX3,SX4,PX4](=O)[OX2H,OX1-]",
        "amide": "[CX3](=O)[NX3]",
        "amine": "[NX3;!$(N=*);!$(N-*=[O,S,N])]",
        "other nitrogen compound": "[#7]",
        "sulfur or phosphorus compound": "[#16,#15]",
        "alcohol or phenol": "[#6][OX2H]",
        "carbonyl compound": "[#6]=O",
        "ether": "[#6]~[#8]~[#6]",
        "halide": "[#6][F,Cl,Br,I]",
        "other": "[!#6;!#1]",
    }.items()
}


def compound_class(smiles: str) -> str:
    """Return the class of the compound's leading functional group, or `hydrocarbon`."""
    mol = parse(smiles)
    return next((n for n, group in _CLASSES.items() if mol.HasSubstructMatch(group)), "hydrocarbon")
