"""Parse SMILES, and say which molecules count as the same."""

from rdkit import Chem, rdBase
from rdkit.Chem.Scaffolds import MurckoScaffold

from qmolprop.errors import InputError

MAX_HEAVY_ATOMS = 300
MAX_SMILES_LENGTH = 5000

# By default RDKit reads "C C O" as methane with the name "C O".
_PARSER = Chem.SmilesParserParams()
_PARSER.parseName = _PARSER.allowCXSMILES = False


def parse(smiles: object) -> Chem.Mol:
    """Return the molecule, with atoms and bonds numbered as written, or raise `InputError`."""
    if isinstance(smiles, Chem.Mol):
        raise InputError("an RDKit molecule: give its SMILES")
    if not isinstance(smiles, str) or not (smiles := smiles.strip()):
        raise InputError("no SMILES given")
    if len(smiles) > MAX_SMILES_LENGTH:
        raise InputError(f"SMILES longer than the limit of {MAX_SMILES_LENGTH} characters")
    if not smiles.isascii() or not smiles.isprintable():
        raise InputError("invalid SMILES: it holds a character that SMILES does not use")
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles, _PARSER)
        if mol is None:
            raise InputError(f"invalid SMILES: {_problem(smiles)}")
    if not (size := mol.GetNumHeavyAtoms()):
        raise InputError("no atom heavier than hydrogen")
    if size > MAX_HEAVY_ATOMS:
        raise InputError(f"{size} heavy atoms; the limit is {MAX_HEAVY_ATOMS}")
    if "*" in smiles or "#0" in smiles:
        raise InputError("a wildcard atom (*) leaves the structure open")
    if ":" in smiles and any(atom.GetAtomMapNum() for atom in mol.GetAtoms()):
        for atom in mol.GetAtoms():
            atom.SetAtomMapNum(0)
        # Map numbers make equal substituents differ, so RDKit kept false stereocentres.
        Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    return mol


def skeleton(mol: Chem.Mol) -> str:
    """Return the InChIKey's first block, which a molecule shares with its stereoisomers."""
    with rdBase.BlockLogs():
        return Chem.MolToInchiKey(mol)[:14] or Chem.MolToSmiles(mol, isomericSmiles=False)


def scaffold(mol: Chem.Mol) -> str:
    """Return the Murcko scaffold's SMILES, which is empty for a molecule without rings."""
    return MurckoScaffold.MurckoScaffoldSmiles(mol=mol, includeChirality=False)


def _problem(smiles: str) -> str:
    if " " in smiles:
        return "it holds a space"
    raw = Chem.MolFromSmiles(smiles, sanitize=False)
    problems = Chem.DetectChemistryProblems(raw) if raw else ()
    return " ".join(problems[0].Message().split()) if problems else "it cannot be parsed"
