"""Which part of a salt is the compound."""

from rdkit import Chem

from qmolprop.chem.amines import STRONG_BASE, basic_nitrogens
from qmolprop.chem.charges import neutralise
from qmolprop.errors import InputError

STRONG_ACID = Chem.MolFromSmarts("[OH;$(O[C,P]=O),$(OS(=O)=O)]")
SULFONIC_ACID = Chem.MolFromSmarts("[OH]S(=O)=O")
# Acids that are commonly sold as their salts with a base.
_SALT_FORMERS = {
    Chem.CanonSmiles(smiles)
    for smiles in (
        "OC=O", "CC(=O)O", "OC(=O)O", "OC(=O)C(F)(F)F", "OC(=O)C(=O)O", "OC(=O)C=CC(=O)O",
        "OC(=O)CCC(=O)O", "OC(=O)CC(O)C(=O)O", "OC(=O)C(O)C(O)C(=O)O", "CC(O)C(=O)O",
        "OC(=O)CC(O)(CC(=O)O)C(=O)O", "OC(=O)c1ccccc1", "CS(=O)(=O)O", "OS(=O)(=O)c1ccccc1",
        "Cc1ccc(cc1)S(=O)(=O)O", "OS(=O)(=O)C(F)(F)F",
        "F", "Cl", "Br", "I", "OS(=O)(=O)O", "O[N+](=O)[O-]", "OP(=O)(O)O",
        "OCl(=O)(=O)=O", "OB(O)O", "Oc1c(cc(cc1[N+](=O)[O-])[N+](=O)[O-])[N+](=O)[O-]",
    )
}  # fmt: skip


def parent_of_salt(parts: list[Chem.Mol]) -> Chem.Mol:
    """Return the acid of a metal or ammonium salt, or the base of any other, made neutral.

    The parts' charges must be settled, so that a salt arrives in one form however it was written.
    """
    parts = [part for part in parts if part.GetNumHeavyAtoms()]  # but for a bare proton
    neutral = {part: neutralise(part) for part in parts}
    names = {part: Chem.MolToSmiles(neutral[part], isomericSmiles=False) for part in parts}
    bases = [part for part in parts if basic_nitrogens(neutral[part])]
    cations = [part for part in parts if Chem.GetFormalCharge(part) > 0]
    metals = [part for part in cations if not _is_organic(part) and part not in bases]
    acids = [part for part in parts if neutral[part].HasSubstructMatch(STRONG_ACID)]
    if any(map(_is_organic, acids)):
        metals += [part for part in parts if names[part] == "N"]  # ammonium
    spare = metals
    if not metals and (bases or cations):
        has_strong_base = any(neutral[part].HasSubstructMatch(STRONG_BASE) for part in bases)
        spare = [
            part
            for part in parts
            if Chem.GetFormalCharge(part) < 0
            or names[part] in _SALT_FORMERS
            or (part in acids and part not in bases and has_strong_base)
            or (part not in bases and part.HasSubstructMatch(SULFONIC_ACID))
        ]
    # Water beside a salt is a hydrate; beside a plain compound it is a solution.
    kept = [part for part in parts if part not in spare and not (spare and names[part] == "O")]
    is_ammonium = spare and {names[part] for part in kept} == {"N"}
    if not kept or is_ammonium or (metals and not any(map(_is_organic, kept))):
        raise InputError("an inorganic salt")
    compounds = sorted({Chem.MolToSmiles(neutral[part]) for part in kept})
    if len(compounds) > 1:
        raise InputError(f"a mixture of {', '.join(compounds)}: predictions are for pure compounds")
    return neutral[kept[0]]


def _is_organic(mol: Chem.Mol) -> bool:
    return any(atom.GetAtomicNum() == 6 for atom in mol.GetAtoms())
