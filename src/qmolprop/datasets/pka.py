"""Measured pKa values."""

from functools import cache
from pathlib import Path

import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.amines import STRONG_BASE
from qmolprop.chem.ionisation import acidic_sites, basic_sites
from qmolprop.chem.molecules import parse
from qmolprop.chem.salts import STRONG_ACID, SULFONIC_ACID
from qmolprop.chem.standardise import PARENT_TAUTOMER, standardise
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.downloads import GITHUB, Source
from qmolprop.datasets.measurements import curate_measurements
from qmolprop.errors import InputError

PKA = Source(
    f"{GITHUB}/dptech-corp/Uni-pKa/7cfbf6532d7e14f427abaed5859bd1001b4b6377/dataset",
    "dwar-iBond.tsv",
    "c5359e9d11afa21bfe59aa023afb8674d206440e9bf188c87de5506e1994d14d",
)
ACID_PKA, SECOND_PKA = "acid_pka", "second_pka"
_PROTONATED_NITROGEN = Chem.MolFromSmarts("[#7+;!H0]")


def load_pka() -> Curated:
    """Return the pKa of each neutral base's first protonation, where that is on nitrogen."""
    raw = pd.read_csv(PKA.fetch(), sep="\t")
    bases = [_neutral_base(text) for text in progress.track(raw["SMILES"], "Reading reactions")]
    curated = Curated(pd.DataFrame({"smiles": bases, "pka": raw["TARGET"]}))
    curated.drop(curated.table["smiles"].isna(), "not a neutral base protonated on nitrogen")
    return curate_measurements(curated, "pka", disagreement=1.0)


def load_first_protonations() -> Curated:
    """Return each neutral parent's `pka`.

    An amino acid's is that of its anion, as in the salts that capture CO2.
    """
    return _steps_of("pka")


def load_second_protonations() -> Curated:
    """Return the `second_pka`, from the cation to the dication, of molecules with no acid group."""
    return _steps_of(SECOND_PKA)


def load_acids() -> Curated:
    """Return the `acid_pka` of each neutral parent's first acid group.

    An amino acid loses that proton while its amine holds one.
    """
    return _steps_of(ACID_PKA)


def _steps_of(target: str) -> Curated:
    steps = _steps(PKA.fetch())
    curated = Curated(steps[["smiles", "value"]].rename(columns={"value": target}))
    curated.drop(steps["target"] != target, "another step, or an unclear one")
    return curate_measurements(curated, target, 1.0, outvote=True)


@cache
def _steps(path: Path) -> pd.DataFrame:
    raw = pd.read_csv(path, sep="\t")
    steps = [_step(text) for text in progress.track(raw["SMILES"], "Reading reactions")]
    return pd.DataFrame(steps, columns=["smiles", "target"]).assign(value=raw["TARGET"])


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
        molecule = standardise(Chem.MolToSmiles(bases[0]), PARENT_TAUTOMER)
    except InputError:
        return None, None
    parent, charge = molecule.mol, Chem.GetFormalCharge(bases[0])
    n_acids, n_strong, n_sulfonic = (
        len(parent.GetSubstructMatches(group))
        for group in (STRONG_ACID, STRONG_BASE, SULFONIC_ACID)
    )
    # With a weak base and a carboxylic acid, which step is the nitrogen's is an open question.
    is_clear = n_strong or n_acids == n_sulfonic
    on_nitrogen = any(acid.HasSubstructMatch(_PROTONATED_NITROGEN) for acid in acids)
    n_bases = len(basic_sites(parent))
    is_amino_acid = n_strong and n_acids
    first_that_holds = {
        "pka": is_clear and on_nitrogen and n_bases and charge == -n_acids,
        SECOND_PKA: on_nitrogen and n_bases > 1 and charge == 1 and not n_acids,
        ACID_PKA: acidic_sites(parent)
        and (charge == n_strong - 1 == n_bases - 1 if is_amino_acid else charge == -1),
    }
    return molecule.smiles, next((name for name, holds in first_that_holds.items() if holds), None)
