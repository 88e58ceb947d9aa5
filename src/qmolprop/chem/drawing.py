"""Pictures of molecules."""

from collections.abc import Mapping, Sequence

from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D

from qmolprop.chem.depiction import lay_out
from qmolprop.chem.molecules import parse

Colour = tuple[float, ...]  # red, green and blue, from 0 to 1
_CANVASES = {"svg": rdMolDraw2D.MolDraw2DSVG, "png": rdMolDraw2D.MolDraw2DCairo}
_CELL = (230, 180)  # pixels


def draw_numbered(
    mol: Chem.Mol,
    numbers: Sequence[int],
    atom_colours: Mapping[int, Colour],
    bond_colours: Mapping[int, Colour],
    size: tuple[int, int],
    kind: str,
) -> bytes:
    """Return an `svg` or `png` picture with a number at each atom. Colours are by index."""
    flat = Chem.Mol(mol)
    for atom, number in zip(flat.GetAtoms(), numbers, strict=True):
        atom.SetProp("atomNote", str(number))
    lay_out(flat)
    canvas = _CANVASES[kind](*size)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.fixedBondLength, options.maxFontSize = size[1] / 7, size[1] // 18
    options.bondLineWidth = size[1] / 240
    options.annotationFontScale, options.highlightBondWidthMultiplier = 0.7, 6
    options.setAtomNoteColour((0.1, 0.25, 0.55))
    options.atomHighlightsAreCircles, options.prepareMolsBeforeDrawing = True, False
    canvas.DrawMolecule(
        rdMolDraw2D.PrepareMolForDrawing(flat, addChiralHs=False),
        highlightAtoms=list(atom_colours),
        highlightAtomColors=dict(atom_colours),
        highlightBonds=list(bond_colours),
        highlightBondColors=dict(bond_colours),
    )
    canvas.FinishDrawing()
    picture = canvas.GetDrawingText()
    return picture.encode() if isinstance(picture, str) else picture


def draw_molecules(
    smiles: Sequence[str], legends: Sequence[str], bonds: Sequence[int] | None = None
) -> bytes:
    """Return an SVG picture of a row of molecules, with any one bond of each marked."""
    mols = [parse(text) for text in smiles]
    if bonds is not None:
        mols = [Chem.AddHs(mol) for mol in mols]
    canvas = rdMolDraw2D.MolDraw2DSVG(_CELL[0] * len(mols), _CELL[1], *_CELL)
    canvas.drawOptions().drawMolsSameScale = False
    canvas.drawOptions().padding = 0.1  # keeps the atoms off the legends
    canvas.DrawMolecules(
        mols,
        highlightAtoms=[[] for _ in mols],
        highlightBonds=[[] for _ in mols] if bonds is None else [[int(bond)] for bond in bonds],
        legends=list(legends),
    )
    canvas.FinishDrawing()
    return canvas.GetDrawingText().encode()


def sketch(mol: Chem.Mol) -> str:
    """Return a 2D layout in a few hundred bytes, where a picture would take thousands.

    Atoms are `x,y,label` with a bond 15 long; after a semicolon, bonds are `begin,end,order`.
    """
    flat = Chem.Mol(mol)
    Chem.Kekulize(flat, clearAromaticFlags=True)
    rdDepictor.Compute2DCoords(flat)
    points = (flat.GetConformer().GetPositions()[:, :2] * 10).round().astype(int).tolist()
    atoms = (f"{x},{-y},{_label(flat.GetAtomWithIdx(n))}" for n, (x, y) in enumerate(points))
    bonds = (
        f"{bond.GetBeginAtomIdx()},{bond.GetEndAtomIdx()},{bond.GetBondTypeAsDouble():g}"
        for bond in map(flat.GetBondWithIdx, range(flat.GetNumBonds()))
    )
    return f"{' '.join(atoms)};{' '.join(bonds)}"


def _label(atom: Chem.Atom) -> str:
    symbol, hydrogens, charge = atom.GetSymbol(), atom.GetTotalNumHs(), atom.GetFormalCharge()
    if symbol == "C" and atom.GetDegree() and not charge:
        return ""
    signs = ("⁺" if charge > 0 else "⁻") * abs(charge)
    return symbol + ("", "H", "H₂", "H₃", "H₄")[min(hydrogens, 4)] + signs
