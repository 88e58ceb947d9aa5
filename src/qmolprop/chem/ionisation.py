"""Where a neutral molecule can take a proton, and where it can lose one."""

from rdkit import Chem

from qmolprop.chem.amines import basic_nitrogens, nitrogen_kind

# A cyano, nitro or sulfonyl group leaves an amidine or guanidine no base in water.
_SPENT_IMINE = Chem.MolFromSmarts("[NX2;$(N-C#N),$(N-[N+](=O)[O-]),$(N-S(=O)=O)]")
_PYRIDONE_OXYGEN = Chem.MolFromSmarts("[OX1;$(O=c1[nH]cccc1),$(O=c1cc[nH]cc1)]")
_WITHDRAWING = "$([#6]=[O,S]),$(C#N),$(S=O),$(P=O),$([N+](=O)[O-])"
# The first that matches names a site.
_ACIDS = {
    "carboxylic acid": "[OH]C=O",
    "sulfonic acid": "[OH]S=O",
    "phosphorus acid": "[OH]P",
    "boronic acid": "[OH]B",
    "phenol": "[OH]a",
    "enol": "[OH]C=C",
    "N-hydroxy group": "[OH]N",
    "alcohol": "[OH][CX4]",
    "hydroxy group": "[OH]",
    "thiol": "[SH,SeH]",
    "sulfonamide": "[N;!H0]S=O",
    "imide": "[#7;!H0](~[#6]=[O,S])~[#6]=[O,S]",
    "amide": f"[N;!H0][{_WITHDRAWING}]",
    "aromatic N-H": "[nH]",
    "amidine N-H": f"[N;!H0]C=N[{_WITHDRAWING}]",
    "aniline N-H": "[N;!H0]a",
    "hydrazone N-H": "[N;!H0]N=[#6]",
    "carbon acid": f"[CX4;!H0;$(C[N+](=O)[O-]),$(C([{_WITHDRAWING}])[{_WITHDRAWING}])]",
}
_ACID_KINDS = {kind: Chem.MolFromSmarts(pattern) for kind, pattern in _ACIDS.items()}
_ACID = Chem.MolFromSmarts(f"[!H0;+0;{','.join(f'$({p})' for p in _ACIDS.values())}]")


def basic_sites(mol: Chem.Mol) -> list[int]:
    """Return the atoms that can take a proton in water: nitrogens, and a pyridone's oxygen."""
    spent = _first_atoms(mol, _SPENT_IMINE)
    nitrogens = [atom for atom in basic_nitrogens(mol) if atom not in spent]
    return sorted(nitrogens + _first_atoms(mol, _PYRIDONE_OXYGEN))


def acidic_sites(mol: Chem.Mol) -> list[int]:
    """Return the atoms that can lose a proton, however reluctantly. An amine's N-H is left out."""
    return _first_atoms(mol, _ACID)


def base_kind(mol: Chem.Mol, index: int) -> str:
    """Name the kind of one of the `basic_sites`."""
    is_oxygen = mol.GetAtomWithIdx(index).GetAtomicNum() == 8
    return "pyridone oxygen" if is_oxygen else nitrogen_kind(mol, index)


def acid_kind(mol: Chem.Mol, index: int) -> str:
    """Name the kind of one of the `acidic_sites`."""
    return next(kind for kind, group in _ACID_KINDS.items() if index in _first_atoms(mol, group))


def _first_atoms(mol: Chem.Mol, pattern: Chem.Mol) -> list[int]:
    return [match[0] for match in mol.GetSubstructMatches(pattern, uniquify=False)]
