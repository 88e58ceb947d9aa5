"""pKa values of drug-like bases and acids. The tables name no site."""

import pandas as pd

from qmolprop import progress
from qmolprop.chem.amines import STRONG_BASE, basic_nitrogens
from qmolprop.chem.molecules import parse
from qmolprop.chem.salts import STRONG_ACID
from qmolprop.chem.standardise import standardise
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.datasets.pka import ACID_PKA
from qmolprop.errors import InputError

_FOLDER = f"{GITHUB}/Yu-Xin-Qiu/SAT4pKa/5bdd78d7fa7b38713391023cab6c344c1bc0b631/data/finetuning"
BASES = Source(
    _FOLDER,
    "basic_compounds.csv",
    "48775b33f7575f2751b62262a01bdd79505be96aa40fa15285d4fd96ee2f3159",
)
ACIDS = Source(
    _FOLDER,
    "acidic_compounds.csv",
    "c4d96b9942b66948b01078866aa2b6d829be8138c7ecccca6b19036d92d4ff2d",
)


def load_drug_like_bases() -> Curated:
    """Return the `pka` of each neutral parent's first protonation."""
    curated = _neutral_parents(BASES, "pka")
    curated.drop(
        ~curated.table["smiles"].map(_has_clear_base), "no nitrogen clearly takes the proton"
    )
    return curate_measurements(curated, "pka", 1.0, outvote=True)


def load_drug_like_acids() -> Curated:
    """Return the `acid_pka` of each neutral parent."""
    return curate_measurements(_neutral_parents(ACIDS, ACID_PKA), ACID_PKA, 1.0, outvote=True)


def _neutral_parents(source: Source, target: str) -> Curated:
    """Many molecules are drawn charged, and come again uncharged."""
    raw = pd.read_csv(source.fetch())
    parents = [_parent(smiles) for smiles in progress.track(raw["smiles"], "Reading structures")]
    curated = Curated(pd.DataFrame({"smiles": parents, target: raw["pKa"]}))
    curated.drop(curated.table["smiles"].isna(), "no neutral parent")
    return curated


def _parent(smiles: str) -> str | None:
    try:
        return standardise(smiles).smiles
    except InputError:
        return None


def _has_clear_base(smiles: str) -> bool:
    """Beside a carboxylic acid, a weak base's value may be either group's."""
    mol = parse(smiles)
    is_clear = mol.HasSubstructMatch(STRONG_BASE) or not mol.HasSubstructMatch(STRONG_ACID)
    return is_clear and bool(basic_nitrogens(mol))
