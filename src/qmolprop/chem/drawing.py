"""Pictures of molecules with their bonds coloured and labelled by strength."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D

from qmolprop.chem.molecules import parse
from qmolprop.errors import InputError

# Red, yellow and blue at these kcal/mol. The scale is fixed, so that two pictures compare.
_ENERGIES = (70, 92, 114)
_RED_GREEN_BLUE = ((0.96, 0.99, 0.50), (0.45, 0.90, 0.72), (0.36, 0.60, 0.90))
_CANVASES = {"svg": rdMolDraw2D.MolDraw2DSVG, "png": rdMolDraw2D.MolDraw2DCairo}
_COLUMNS = 3
_CELL = (230, 180)  # pixels


class DrawnBond(NamedTuple):
    """A bond of `AddHs(mol)`, its energy in kcal/mol, and whether to rely on that."""

    bond_index: int
    energy: float
    in_domain: bool


def draw_bond_energies(molecules: Mapping[str, Sequence[DrawnBond]], kind: str) -> bytes:
    """Return an `svg` or `png` picture of each SMILES with its bonds."""
    if kind not in _CANVASES:
        raise InputError("A drawing's file name must end in .svg or .png.")
    mols = [_annotated(smiles, bonds) for smiles, bonds in molecules.items()]
    side = min(1400, 340 + 24 * max(mol.GetNumAtoms() for mol, _ in mols))
    width, height, columns = side, side * 3 // 4, min(len(mols), _COLUMNS)
    canvas = _CANVASES[kind](width * columns, height * -(-len(mols) // columns), width, height)
    options = canvas.drawOptions()
    options.annotationFontScale, options.highlightBondWidthMultiplier = 0.6, 12
    options.useBWAtomPalette()
    options.setBondNoteColour((0, 0, 0))
    canvas.DrawMolecules(
        [mol for mol, _ in mols],
        highlightAtoms=[[] for _ in mols],
        highlightBonds=[list(colours) for _, colours in mols],
        highlightBondColors=[colours for _, colours in mols],
        legends=["BDE in kcal/mol: red is weak, blue is strong, ? is out of domain"] * len(mols),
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


def _annotated(smiles: str, bonds: Sequence[DrawnBond]) -> tuple[Chem.Mol, dict[int, tuple]]:
    """Return the molecule with only its labelled hydrogens drawn, and its bonds' colours."""
    mol = Chem.AddHs(parse(smiles))
    for index, energy, in_domain in bonds:
        bond = mol.GetBondWithIdx(index)
        bond.SetDoubleProp("energy", energy)
        bond.SetProp("bondNote", f"{energy:.1f}" if in_domain else f"{energy:.1f}?")
    hidden = Chem.RemoveHsParameters()
    hidden.removeMapped = False
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(int(atom.GetAtomicNum() == 1 and atom.GetBonds()[0].HasProp("energy")))
    mol = Chem.RemoveHs(mol, hidden)
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(0)
    return mol, {
        b.GetIdx(): _colour(b.GetDoubleProp("energy"))
        for b in mol.GetBonds()
        if b.HasProp("energy")
    }


def _colour(energy: float) -> tuple[float, ...]:
    return tuple(float(np.interp(energy, _ENERGIES, channel)) for channel in _RED_GREEN_BLUE)
