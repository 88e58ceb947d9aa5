"""Parse SMILES, and say which molecules count as the same."""

import re

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize
from rdkit.Chem.Scaffolds import MurckoScaffold

from qmolprop.errors import InputError

MAX_HEAVY_ATOMS = 300
MAX_SMILES_LENGTH = 5000
# A ring of n para-linked rings has 2^n shortest ways round, and RDKit visits every one.
MAX_RINGS = 600
_FEW_RING_LABELS = 18  # nine rings cannot make more than that

# By default RDKit reads "C C O" as methane with the name "C O".
_PARSER = Chem.SmilesParserParams()
_PARSER.parseName = False
_CLOSED_GROUPS = ("SUP", "MUL", "DAT")  # S-groups whose atoms are all drawn
_PLAIN_LABEL = re.compile(r"(?:H\d?)?([A-Z][a-z]?)(?:H\d?)?[-+\d']*")  # such as NH2, HO or C3


def parse(smiles: object) -> Chem.Mol:
    """Return the molecule, with atoms and bonds numbered as written, or raise `InputError`.

    An extended SMILES (CXSMILES) is read too, if it stands for one compound.
    """
    if isinstance(smiles, Chem.Mol):
        raise InputError("an RDKit molecule: give its SMILES")
    if not isinstance(smiles, str) or not (smiles := smiles.strip()):
        raise InputError("no SMILES given")
    if len(smiles) > MAX_SMILES_LENGTH:
        raise InputError(f"SMILES longer than the limit of {MAX_SMILES_LENGTH} characters")
    if not smiles.isascii() or not smiles.isprintable():
        raise InputError("invalid SMILES: it holds a character that SMILES does not use")
    with rdBase.BlockLogs():
        if len(smiles) > 2 * _FEW_RING_LABELS and sum(map(str.isdigit, smiles)) > _FEW_RING_LABELS:
            _check_rings(smiles)
        mol = Chem.MolFromSmiles(smiles, _PARSER)
        if mol is None:
            raise InputError(f"invalid SMILES: {_problem(smiles)}")
    if not (size := mol.GetNumHeavyAtoms()):
        raise InputError("no atom heavier than hydrogen")
    if size > MAX_HEAVY_ATOMS:
        raise InputError(f"{size} heavy atoms; the limit is {MAX_HEAVY_ATOMS}")
    plain, _, extension = smiles.partition(" ")
    if "*" in plain or "#0" in plain:
        raise InputError("a wildcard atom (*) leaves the structure open")
    if "~" in plain or (":" in plain and any(map(_is_aromatic_chain_bond, mol.GetBonds()))):
        raise InputError("a query bond leaves the structure open")
    if extension:
        _apply_extension(mol)
    if ":" in plain and any(atom.GetAtomMapNum() for atom in mol.GetAtoms()):
        for atom in mol.GetAtoms():
            atom.SetAtomMapNum(0)
        # Map numbers make equal substituents differ, so RDKit kept false stereocentres.
        Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    return mol


def is_smiles(text: str) -> bool:
    """Say whether `parse` takes the text."""
    try:
        parse(text)
    except InputError:
        return False
    return True


def skeleton(mol: Chem.Mol) -> str:
    """Return the InChIKey's first block, which a molecule shares with its stereoisomers."""
    with rdBase.BlockLogs():
        return Chem.MolToInchiKey(mol)[:14] or Chem.MolToSmiles(mol, isomericSmiles=False)


def scaffold(mol: Chem.Mol) -> str:
    """Return the Murcko scaffold's SMILES, which is empty for a molecule without rings."""
    return MurckoScaffold.MurckoScaffoldSmiles(mol=mol, includeChirality=False)


def usual_tautomer(forms: list[Chem.Mol]) -> str:
    """Return the SMILES of the form that RDKit scores best; of equals, the first by alphabet."""
    score = rdMolStandardize.TautomerEnumerator.ScoreTautomer
    return min((-score(form), Chem.MolToSmiles(form)) for form in forms)[1]


def _problem(smiles: str) -> str:
    if " " in smiles:
        return "its |extension| cannot be read" if " |" in smiles else "it holds a space"
    raw = Chem.MolFromSmiles(smiles, sanitize=False)
    problems = Chem.DetectChemistryProblems(raw) if raw else ()
    return " ".join(problems[0].Message().split()) if problems else "it cannot be parsed"


def _check_rings(smiles: str) -> None:
    """Count the rings without listing them."""
    raw = Chem.MolFromSmiles(smiles, sanitize=False)
    if raw is None:
        return
    if raw.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS:
        raise InputError(f"{raw.GetNumHeavyAtoms()} heavy atoms; the limit is {MAX_HEAVY_ATOMS}")
    try:
        Chem.FindRingFamilies(raw)
        count = raw.GetRingInfo().NumRelevantCycles()
    except ValueError:  # the count overflowed
        count = MAX_RINGS + 1
    if count > MAX_RINGS:
        raise InputError(f"more than {MAX_RINGS} rings, counting each way round a macrocycle")


def _is_aromatic_chain_bond(bond: Chem.Bond) -> bool:
    return bond.GetBondType() == Chem.BondType.AROMATIC and not bond.IsInRing()


def _apply_extension(mol: Chem.Mol) -> None:
    """Refuse what stands for more than the atoms drawn, and drop stereo marks that are unsure."""
    groups = [group.GetProp("TYPE") for group in Chem.GetMolSubstanceGroups(mol)]
    if mol.HasProp("_molLinkNodes") or any(kind not in _CLOSED_GROUPS for kind in groups):
        raise InputError("a polymer or a repeating unit, and no single compound")
    for atom in mol.GetAtoms():
        label = atom.GetProp("atomLabel") if atom.HasProp("atomLabel") else ""
        plain = _PLAIN_LABEL.fullmatch(label)
        if label and not label.isdigit() and not (plain and plain[1] == atom.GetSymbol()):
            raise InputError(f"the label {label!r} stands for atoms that are not drawn: expand it")
    # If all centres invert together it is a racemate, whose two forms we predict alike.
    centres = {atom.GetIdx() for atom in mol.GetAtoms() if atom.GetChiralTag()}
    for group in mol.GetStereoGroups():
        is_absolute = group.GetGroupType() == Chem.StereoGroupType.STEREO_ABSOLUTE
        if not is_absolute and {atom.GetIdx() for atom in group.GetAtoms()} != centres:
            for atom in group.GetAtoms():
                atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    mol.RemoveAllConformers()
