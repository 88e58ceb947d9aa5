"""Measured pKa values."""

import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.amines import STRONG_BASE, basic_nitrogens
from qmolprop.chem.molecules import parse
from qmolprop.chem.salts import STRONG_ACID, SULFONIC_ACID
from qmolprop.chem.standardise import standardise
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.errors import InputError

PKA = Source(
    f"{GITHUB}/dptech-corp/Uni-pKa/7cfbf6532d7e14f427abaed5859bd1001b4b6377/dataset",
    "dwar-iBond.tsv",
    "c5359e9d11afa21bfe59aa023afb8674d206440e9bf188c87de5506e1994d14d",
)
ACID_PKA = "acid_pka"
_PROTONATED_NITROGEN = Chem.MolFromSmarts("[#7+;!H0]")


def load_pka() -> Curated:
    """Return the pKa of each neutral base's first protonation, where that is on nitrogen."""
    raw = pd.read_csv(PKA.fetch(), sep="\t")
    bases = [_neutral_base(text) for text in progress.track(raw["SMILES"], "Reading reactions")]
    curated = Curated(pd.DataFrame({"smiles": bases, "pka": raw["TARGET"]}))
    curated.drop(curated.table["smiles"].isna(), "not a neutral base protonated on nitrogen")
    return curate_measurements(curated, "pka", disagreement=1.0)


def load_bases_and_acids() -> Curated:
    """Return `smiles`, `skeleton`, and the pKa of the first protonation or of the first acid group.

    An amino acid's first protonation is that of its anion, as in the salts that capture CO2. The
    acids are there only to teach about substituents.
    """
    raw = pd.read_csv(PKA.fetch(), sep="\t")
    steps = [_step(text) for text in progress.track(raw["SMILES"], "Reading reactions")]
    table = pd.DataFrame(steps, columns=["smiles", "target"]).assign(value=raw["TARGET"])
    parts = (
        curate_measurements(
            Curated(rows.drop(columns="target")), "value", 1.0, outvote=True
        ).table.rename(columns={"value": target})
        for target, rows in table.groupby("target")
    )
    return Curated(pd.concat(parts).groupby(["smiles", "skeleton"], as_index=False).first())


def _neutral_base(reaction: str) -> str | None:
    """Return the base of `acid microstates>>base microstates`, if the step is B + H+ on N."""
    try:
        acids, bases = ([parse(text) for text in side.split(",")] for side in reaction.split(">>"))
    except InputError:
        return None
    # A zwitterion among the bases means that the proton goes to oxygen, as in an amino acid.
    if any(Chem.GetFormalCharge(b) or b.HasSubstructMatch(_PROTONATED_NITROGEN) for b in bases):
        return None
    on_nitrogen = any(acid.HasSubstructMatch(_PROTONATED_NITROGEN) for acid in acids)
    return Chem.MolToSmiles(bases[0]) if on_nitrogen else None


def _step(reaction: str) -> tuple[str | None, str | None]:
    """Return the neutral parent of `acid microstates>>base microstates`, and the step's target."""
    try:
        acids, bases = ([parse(text) for text in side.split(",")] for side in reaction.split(">>"))
        molecule = standardise(Chem.MolToSmiles(bases[0]))
    except InputError:
        return None, None
    smiles, parent = molecule.smiles, molecule.mol
    charge, n_acids = Chem.GetFormalCharge(bases[0]), len(parent.GetSubstructMatches(STRONG_ACID))
    is_strong = parent.HasSubstructMatch(STRONG_BASE)
    # With a weak base and a carboxylic acid, which step is the nitrogen's is an open question.
    is_clear = is_strong or n_acids == len(parent.GetSubstructMatches(SULFONIC_ACID))
    on_nitrogen = any(acid.HasSubstructMatch(_PROTONATED_NITROGEN) for acid in acids)
    if is_clear and on_nitrogen and charge == -n_acids and basic_nitrogens(parent):
        return smiles, "pka"
    return (smiles, ACID_PKA) if charge == -1 and not is_strong else (None, None)
