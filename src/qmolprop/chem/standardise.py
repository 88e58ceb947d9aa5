"""The one rule that turns a salt, an ion or another spelling into the molecule to predict."""

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize

from qmolprop.chem.amines import basic_nitrogens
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
        "F", "Cl", "Br", "I", "OS(=O)(=O)O", "O[N+](=O)[O-]", "OP(=O)(O)O",
    )
}  # fmt: skip
_METAL_ON_OXYGEN = Chem.MolFromSmarts("[Li,Na,K,Mg,Ca]-O")
_NORMALISER, _UNCHARGER = rdMolStandardize.Normalizer(), rdMolStandardize.Uncharger()
_HYDROGENS = Chem.RemoveHsParameters()
_HYDROGENS.removeDefiningBondStereo = True  # that of an imine's N-H, which exchanges freely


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
    if mol.HasSubstructMatch(_METAL_ON_OXYGEN):
        mol = rdMolStandardize.MetalDisconnector().Disconnect(mol)
    # Without the labels some stereocentres are none, which parsing again finds out.
    mol = _NORMALISER.normalize(parse(Chem.MolToSmiles(Chem.RemoveHs(mol, _HYDROGENS))))
    use_common_resonance_form(mol)
    parts = Chem.GetMolFrags(mol, asMols=True)
    parent = _UNCHARGER.uncharge(parts[0]) if len(parts) == 1 else _only_compound(parts)
    if Chem.GetFormalCharge(parent):
        raise InputError("a permanent ion, which no proton makes neutral")
    if any(atom.GetNumRadicalElectrons() for atom in parent.GetAtoms()):
        raise InputError("a radical")
    return parent


def _only_compound(parts: tuple[Chem.Mol, ...]) -> Chem.Mol:
    """Return the acid of a metal or ammonium salt, or the base of any other."""
    neutral = {part: _UNCHARGER.uncharge(part) for part in parts}
    names = {part: Chem.MolToSmiles(neutral[part], isomericSmiles=False) for part in parts}
    spare = metals = [
        part
        for part in parts
        if Chem.GetFormalCharge(part) > 0
        and (names[part] == "N" or not (_is_organic(part) or basic_nitrogens(neutral[part])))
    ]
    if not metals and any(Chem.GetFormalCharge(p) > 0 or basic_nitrogens(p) for p in parts):
        spare = [p for p in parts if Chem.GetFormalCharge(p) < 0 or names[p] in _SALT_FORMERS]
    # Water beside a salt is a hydrate; beside a plain compound it is a solution.
    kept = [neutral[p] for p in parts if p not in spare and not (spare and names[p] == "O")]
    if not kept or (metals and not any(map(_is_organic, kept))):
        raise InputError("an inorganic salt")
    if len(compounds := sorted(set(map(Chem.MolToSmiles, kept)))) > 1:
        raise InputError(f"a mixture of {', '.join(compounds)}: predictions are for pure compounds")
    return kept[0]


def _is_organic(mol: Chem.Mol) -> bool:
    return any(atom.GetAtomicNum() == 6 for atom in mol.GetAtoms())
