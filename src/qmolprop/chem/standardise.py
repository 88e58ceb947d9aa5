"""From any spelling of a compound to the molecule that a model reads.

A model stores its rule's name, so a change that alters what any input becomes needs a new name.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from rdkit import Chem, rdBase

from qmolprop.chem.bonds import MoleculeBonds
from qmolprop.chem.charges import IONIC_BOND, neutralise, settle_charges, use_common_resonance_form
from qmolprop.chem.molecules import parse
from qmolprop.chem.salts import parent_of_salt
from qmolprop.errors import InputError

AS_WRITTEN = "as-written"
AS_NUMBERED = "as-numbered-1"
WHOLE_COMPOUND = "whole-compound-1"
NEUTRAL_PARENT = "neutral-parent-2"
NUMBERED_OR_PARENT = "numbered-or-parent-1"
HEAVY_HYDROGEN = Chem.MolFromSmarts("[2#1,3#1]")
_LONE_CHARGE = Chem.MolFromSmarts("[$([+{1-}]);!$(*~[-{1-}])]")  # unlike a nitro group's
_NEEDS_NO_WORK = re.compile(  # a stereocentre, a pyrrole's nitrogen, or a nitro group
    r"\[C@@?H?\]|\[nH\]|\[N\+\]\(=O\)\[O-\](?=\)|$)|^O=\[N\+\]\(\[O-\]\)(?!\[|O)"
)


@dataclass(frozen=True, eq=False)
class Molecule:
    """A standardised molecule. `note` says what changed, if more than the spelling did."""

    smiles: str
    mol: Chem.Mol
    note: str = ""

    @cached_property
    def bonds(self) -> MoleculeBonds:
        return MoleculeBonds(self.mol, has_stereo=any(mark in self.smiles for mark in "@/\\"))


def standardise(smiles: object, rule: str = NEUTRAL_PARENT) -> Molecule:
    """Return the molecule under one of `RULES`, or raise `InputError`."""
    mol = parse(smiles)
    return RULES[rule](str(smiles), mol)


def _as_numbered(smiles: str, mol: Chem.Mol) -> Molecule:
    """Keep the atoms' and bonds' numbers, for bond tasks. [S+][O-] is read as S=O."""
    if "+" in smiles and use_common_resonance_form(mol):
        return Molecule(smiles, mol, f"read as {Chem.MolToSmiles(mol)}")
    return Molecule(smiles, mol)


def _whole_compound(smiles: str, mol: Chem.Mol) -> Molecule:
    """Keep every part and the net charge, for users' models: a salt melts unlike its base."""
    if not _may_need_work(smiles):
        return Molecule(smiles, mol)
    with rdBase.BlockLogs():
        settled = settle_charges(mol)
    if Chem.MolToSmiles(mol) == (standard := Chem.MolToSmiles(settled)):
        return Molecule(smiles, mol)
    return Molecule(standard, settled, f"standardised to {standard}")


def _neutral_parent(smiles: str, mol: Chem.Mol) -> Molecule:
    """Also drop isotope labels, counter-ions, the acid of a salt, a salt's water, and charges.

    A mixture, a radical, or an ion that stays one raises `InputError`.
    """
    notes = []
    if _may_need_work(smiles):
        if any(atom.GetIsotope() for atom in mol.GetAtoms()):
            notes.append("predicted without its isotope labels")
        for atom in mol.GetAtoms():
            atom.SetIsotope(0)
        use_common_resonance_form(mol)
        with rdBase.BlockLogs():
            parent = _parent(settle_charges(mol))
        if _composition(parent) != _composition(mol):
            notes.append("predicted as the neutral parent")
        mol = parent
    canonical = Chem.MolToSmiles(mol)
    return Molecule(canonical, parse(canonical), "; ".join(notes))


def _numbered_or_parent(smiles: str, mol: Chem.Mol) -> Molecule:
    """Take the neutral parent of a salt, an ion or a zwitterion, and keep all else as numbered."""
    has_parent = _may_need_work(smiles) and (
        len(Chem.GetMolFrags(mol)) > 1
        or Chem.GetFormalCharge(mol)
        or mol.HasSubstructMatch(_LONE_CHARGE)
        or mol.HasSubstructMatch(IONIC_BOND)
    )
    # The parent would lose its deuterium, which changes a bond's energy.
    if has_parent and not mol.HasSubstructMatch(HEAVY_HYDROGEN):
        return _neutral_parent(smiles, mol)
    return _as_numbered(smiles, mol)


def _parent(mol: Chem.Mol) -> Chem.Mol:
    parts = list(Chem.GetMolFrags(mol, asMols=True))
    parent = parent_of_salt(parts) if len(parts) > 1 else mol
    if Chem.GetFormalCharge(parent) and Chem.GetFormalCharge(parent := neutralise(parent)):
        raise InputError("a permanent ion, which no proton makes neutral")
    if any(atom.GetNumRadicalElectrons() for atom in parent.GetAtoms()):
        raise InputError("a radical")
    return parent


def _may_need_work(smiles: str) -> bool:
    """Charges, isotopes, metals, radicals and parts are all written with one of these."""
    rest = _NEEDS_NO_WORK.sub("", smiles) if "[" in smiles else smiles
    return any(mark in rest for mark in "[.|+")


def _composition(mol: Chem.Mol) -> tuple[int, int]:
    return mol.GetNumHeavyAtoms(), sum(bool(atom.GetFormalCharge()) for atom in mol.GetAtoms())


RULES: dict[str, Callable[[str, Chem.Mol], Molecule]] = {
    AS_WRITTEN: Molecule,
    AS_NUMBERED: _as_numbered,
    WHOLE_COMPOUND: _whole_compound,
    NEUTRAL_PARENT: _neutral_parent,
    NUMBERED_OR_PARENT: _numbered_or_parent,
}
