"""InChIs as SMILES."""

from rdkit import Chem, rdBase
from rdkit.Chem import rdChemReactions
from rdkit.Chem.MolStandardize import rdMolStandardize

from qmolprop.chem.molecules import MAX_SMILES_LENGTH, parse, usual_tautomer
from qmolprop.errors import InputError

_IMIDIC_ACID = Chem.MolFromSmarts("[O,S;H1;+0]-[C,P,S]=[NX2]")
_TO_AMIDE = "[O,S;H1;+0:1]-[C,P,S:2]=[NX2:3]>>[*H0:1]=[*:2]-[N:3]"
_MAX_TAUTOMERS = 64


def inchi_to_smiles(inchi: str) -> str:
    """Return the usual tautomer.

    An InChI leaves mobile hydrogens unplaced, and its reader makes every amide an imidic acid.
    """
    with rdBase.BlockLogs():
        mol = Chem.MolFromInchi(inchi) if len(inchi) <= MAX_SMILES_LENGTH else None
        # One that is cut short still reads, as a molecule with too few hydrogens.
        if mol is None or Chem.MolToInchi(mol).split("/")[1:2] != inchi.split("/")[1:2]:
            raise InputError("invalid InChI")
        mol = parse(Chem.MolToSmiles(mol))  # applies the limits of size
        if "(H" not in inchi:
            return Chem.MolToSmiles(mol)
        enumerator = rdMolStandardize.TautomerEnumerator()
        enumerator.SetMaxTautomers(_MAX_TAUTOMERS)
        enumerator.SetRemoveSp3Stereo(False)
        enumerator.SetRemoveBondStereo(False)
        amides = _as_amides(mol)
        forms = [mol, amides, *enumerator.Enumerate(amides)]
        same = [form for form in forms if Chem.MolToInchiKey(form) == Chem.MolToInchiKey(mol)]
        return usual_tautomer([f for f in same if not f.HasSubstructMatch(_IMIDIC_ACID)] or same)


def _as_amides(mol: Chem.Mol) -> Chem.Mol:
    """Do this step directly: a peptide has too many tautomers to list."""
    reaction = rdChemReactions.ReactionFromSmarts(_TO_AMIDE)
    mol = Chem.Mol(mol)
    while reaction.RunReactantInPlace(mol, removeUnmatchedAtoms=False):
        Chem.SanitizeMol(mol)
    return parse(Chem.MolToSmiles(mol))
