"""The one rule that turns a salt, an ion or another spelling into the molecule to predict."""

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize

from qmolprop.chem.homolysis import use_common_resonance_form
from qmolprop.chem.molecules import parse
from qmolprop.errors import InputError

# Models store this name. A change that alters what any input becomes needs a new one.
RULE = "neutral-parent-1"

# Acids that are commonly sold as their salts with a base.
_SALT_FORMERS = {
    Chem.CanonSmiles(smiles)
    for smiles in (
        "OC=O", "CC(=O)O", "OC(=O)O", "OC(=O)C(F)(F)F", "OC(=O)C(=O)O", "OC(=O)C=CC(=O)O",
        "OC(=O)CCC(=O)O", "OC(=O)CC(O)C(=O)O", "OC(=O)C(O)C(O)C(=O)O", "CC(O)C(=O)O",
        "OC(=O)CC(O)(CC(=O)O)C(=O)O", "OC(=O)c1ccccc1", "CS(=O)(=O)O", "OS(=O)(=O)c1ccccc1",
        "Cc1ccc(cc1)S(=O)(=O)O", "OS(=O)(=O)C(F)(F)F",
    )
}  # fmt: skip
_MINERAL_ACIDS = {
    Chem.CanonSmiles(smiles)
    for smiles in ("F", "Cl", "Br", "I", "OS(=O)(=O)O", "O[N+](=O)[O-]", "OP(=O)(O)O")
}
_HALF_SALT = Chem.MolFromSmarts("[$([#7;+0;!$(N[C,S,P]=O)]),$([#7+])]")
_NORMALISER, _UNCHARGER = rdMolStandardize.Normalizer(), rdMolStandardize.Uncharger()
_WATER = "O"


def standardise(smiles: object) -> tuple[str, Chem.Mol]:
    """Return the canonical SMILES of the neutral parent, and that molecule numbered as written.

    Atom maps, isotope labels and explicit hydrogens go. So do counter-ions, the acid of a salt and
    a salt's water. Charges are neutralised where a proton does it. A mixture, a radical, or an ion
    that stays one raises `InputError`.
    """
    mol = parse(smiles)
    if "[" in str(smiles) or "." in str(smiles):  # all that needs work is written with these
        with rdBase.BlockLogs():
            mol = _parent(mol)
    canonical = Chem.MolToSmiles(mol)
    return canonical, parse(canonical)


def _parent(mol: Chem.Mol) -> Chem.Mol:
    for atom in mol.GetAtoms():
        atom.SetIsotope(0)
    # Without the labels some stereocentres are none, which parsing again finds out.
    mol = _NORMALISER.normalize(parse(Chem.MolToSmiles(Chem.RemoveHs(mol))))
    use_common_resonance_form(mol)
    parts = Chem.GetMolFrags(mol, asMols=True)
    parent = _UNCHARGER.uncharge(parts[0]) if len(parts) == 1 else _only_compound(parts)
    if Chem.GetFormalCharge(parent):
        raise InputError("a permanent ion, which no proton makes neutral")
    if any(atom.GetNumRadicalElectrons() for atom in parent.GetAtoms()):
        raise InputError("a radical")
    return parent


def _only_compound(parts: tuple[Chem.Mol, ...]) -> Chem.Mol:
    neutral = [_UNCHARGER.uncharge(part) for part in parts]
    names = [Chem.MolToSmiles(part, isomericSmiles=False) for part in neutral]
    ions = {name for name, part in zip(names, parts, strict=True) if Chem.GetFormalCharge(part)}
    kept = dict(zip(names, neutral, strict=True))
    has_base = any(_is_organic(part) and part.HasSubstructMatch(_HALF_SALT) for part in neutral)
    spare = [name for name in kept if name in ions and not _is_organic(kept[name])]
    if has_base:
        spare += [name for name in kept if name in _MINERAL_ACIDS | _SALT_FORMERS]
    if spare:  # water beside a salt is a hydrate; beside a plain compound it is a solution
        kept = {name: part for name, part in kept.items() if name not in (*spare, _WATER)}
    if not kept:
        raise InputError("an inorganic salt")
    isomers = {Chem.MolToSmiles(p) for name, p in zip(names, neutral, strict=True) if name in kept}
    if len(isomers) > 1:
        listed = ", ".join(sorted(isomers))
        raise InputError(f"a mixture of {listed}: predictions are for pure compounds")
    return next(iter(kept.values()))


def _is_organic(mol: Chem.Mol) -> bool:
    return any(atom.GetAtomicNum() == 6 for atom in mol.GetAtoms())
