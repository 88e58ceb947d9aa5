"""One form for tautomers that differ in which N, O or S of a conjugated group has the hydrogen."""

import json

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

_MAX_TAUTOMERS = 200
_GIVER, _TAKER = "[#7,O,S;!H0;+0;!$([SX4])]", "[#7X2,OX1,SX1;+0]"
_SHIFTS = (
    f"{_GIVER}-,:[#6X3]=,:{_TAKER}",
    "[n;!H0;+0]:[nX2;+0]",
    f"{_GIVER}-,:[#6X3;R]=,:[#6,#7;R]-,:[#6,#7;R]=,:[#7X2;R;+0]",
    f"[#7;R;!H0;+0]-,:[#6,#7;R]=,:[#6,#7;R]-,:[#6X3;R]=,:{_TAKER}",
    f"{_GIVER}-,:[#6X3;R]=,:[#6,#7;R]-,:[#6,#7;R]=,:[#6,#7;R]-,:[#6,#7;R]=,:[#7X2;R;+0]",
    f"[#7;R;!H0;+0]-,:[#6,#7;R]=,:[#6,#7;R]-,:[#6,#7;R]=,:[#6,#7;R]-,:[#6X3;R]=,:{_TAKER}",
)
_IMIDIC_ACID = "[O,S;H1;$(*-[#6]=,:[#7X2]),$(*-c:a:a:[nX2])]"
_RING_IMINE = "[NX2;$(N=c)]"
# What makes a form unusual, the worst first. Of an amidine's nitrogens, the one that is poorer in
# electrons takes the double bond.
_FLAWS = [
    Chem.MolFromSmarts(pattern)
    for pattern in (
        _IMIDIC_ACID,
        _RING_IMINE,
        "[OX1,SX1;$(*=c);!$(*=c:n);!$(*=c1aanaa1)]",
        "[NX3;!H0;$(N-C=[NX2]);$(N-C#N),$(N-[N+]),$(N-S=O),$(N-O)]",
        "[NX3;!H0;$(N-C=[NX2]);$(N-C=O),$(N-a),$(N-N)]",
        "[NX2;!R;$(N=[C;R])]",
        "[nX2;$(n:c=[O,S])]",
    )
]
# A molecule with none of these, such as a plain amide or an aminopyridine, is in its usual form.
_MAY_MOVE = Chem.MolFromSmarts(
    f"[$({_IMIDIC_ACID}),$({_RING_IMINE}),$([N;!H0]-C=[NX2]),$([O,S;H1]-c:a:a:a:a:[nX2]),"
    "$([nH]:[nX2]),$([nH]:a:[nX2]),$([nH]:a:a:a:[nX2]),$([nH]:a:a:a:a:a:[nX2])]"
)


def _enumerator() -> rdMolStandardize.TautomerEnumerator:
    shifts = [{"name": smarts, "smarts": smarts} for smarts in _SHIFTS]
    settings = rdMolStandardize.CleanupParameters()
    rdMolStandardize.UpdateParamsFromJSON(settings, json.dumps({"tautomerTransformData": shifts}))
    settings.maxTautomers = _MAX_TAUTOMERS
    settings.tautomerRemoveSp3Stereo = False
    return rdMolStandardize.TautomerEnumerator(settings)


_ENUMERATOR = _enumerator()


def common_tautomer(mol: Chem.Mol) -> Chem.Mol:
    """Return the amide, pyridone or aminoazine, and the same amidine or azole for each drawing.

    No hydrogen moves to or from carbon, so an enol stays an enol.
    """
    if not mol.HasSubstructMatch(_MAY_MOVE):
        return mol
    forms = list(_ENUMERATOR.Enumerate(mol))  # in the order of their SMILES
    return min(forms, key=_count_flaws)


def _count_flaws(form: Chem.Mol) -> list[int]:
    return [-len(form.GetAromaticAtoms()), *(len(form.GetSubstructMatches(f)) for f in _FLAWS)]
