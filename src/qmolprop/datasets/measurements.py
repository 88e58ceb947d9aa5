"""The last steps of curating measured properties: which molecules count, and merging repeats."""

from rdkit import Chem

from qmolprop.chem.molecules import parse, skeleton
from qmolprop.datasets.curation import Curated
from qmolprop.errors import InputError
from qmolprop.tables.conditions import CONDITIONS

_ORGANIC = {"H", "B", "C", "N", "O", "F", "Si", "P", "S", "Cl", "Se", "Br", "I"}


def curate_measurements(
    curated: Curated, target: str, disagreement: float, *, outvote: bool = False
) -> Curated:
    """Keep neutral organic molecules, and the median of repeats that agree.

    With `outvote`, a stray value is dropped alone, and does not take the other repeats with it.
    """
    curated.drop(curated.table.isna().any(axis=1), "a bound, a wide range or a decomposition")
    table = curated.table
    described = {text: _describe(text) for text in table["smiles"].unique()}
    table[["smiles", "skeleton", "problem"]] = [described[text] for text in table["smiles"]]
    curated.drop_problems()
    keys = curated.table.columns.intersection(["smiles", *CONDITIONS]).tolist()
    if outvote:
        gap = curated.table[target] - curated.table.groupby(keys)[target].transform("median")
        curated.drop(gap.abs() > disagreement / 2, "repeated values disagree")
    repeats = curated.table.groupby(keys)[target]
    spread = repeats.transform("max") - repeats.transform("min")
    curated.table[target] = repeats.transform("median")
    curated.drop(spread > disagreement, "repeated values disagree")
    curated.drop(curated.table.duplicated(keys), "repeat, merged into the median")
    return curated


def _describe(smiles: str) -> tuple[str, str, str]:
    """Return the canonical SMILES, the skeleton, and any reason to drop the molecule."""
    try:
        mol = parse(smiles)
    except InputError:
        return smiles, "", "invalid SMILES"
    canonical, atoms = Chem.MolToSmiles(mol), list(mol.GetAtoms())
    elements = {atom.GetSymbol() for atom in atoms}
    if "." in canonical or Chem.GetFormalCharge(mol):
        return canonical, "", "salt, mixture or ion"
    if "C" not in elements or elements - _ORGANIC:
        return canonical, "", "not organic"
    if any(atom.GetNumRadicalElectrons() or atom.GetIsotope() for atom in atoms):
        return canonical, "", "radical or isotopologue"
    return canonical, skeleton(mol), ""
