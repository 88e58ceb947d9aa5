"""What the shipped property predictors learn from: every source whose terms allow it."""

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.amines import basic_nitrogens
from qmolprop.chem.molecules import parse
from qmolprop.chem.standardise import standardise
from qmolprop.datasets import downloads, properties
from qmolprop.datasets.curation import Curated
from qmolprop.datasets.measurements import finish
from qmolprop.errors import InputError
from qmolprop.tables.columns import MELTING_POINT, PKA, ROOM_TEMPERATURE_K, TEMPERATURE, VISCOSITY

ACID_PKA = "acid_pka"

_PROTONATED = Chem.MolFromSmarts("[#7+;!H0]")
_STRONG_ACID = Chem.MolFromSmarts("[OH;$(O[C,P]=O),$(OS(=O)=O)]")
_SULFONIC_ACID = Chem.MolFromSmarts("[OH]S(=O)=O")
_STRONG_BASE = Chem.MolFromSmarts("[$([NX3;+0;!$(N-[!$([CX4]);!#1])]),$([NX2]=[CX3][NX3])]")


def pka_corpus() -> pd.DataFrame:
    """Return `smiles`, `skeleton`, and the pKa of the first protonation or of the first acid group.

    An amino acid's first protonation is that of its anion, as in the salts that capture CO2. The
    acids are there only to teach about substituents.
    """
    raw = pd.read_csv(downloads.PKA.fetch(), sep="\t")
    steps = [_step(text) for text in progress.track(raw["SMILES"], "Reading reactions")]
    table = pd.DataFrame(steps, columns=["smiles", "target"]).assign(value=raw["TARGET"])
    parts = (
        finish(Curated(rows.drop(columns="target")), "value", 1.0, outvote=True).table.rename(
            columns={"value": target}
        )
        for target, rows in table.groupby("target")
    )
    return _joined(list(parts), ["smiles", "skeleton"])


def physical_corpus() -> pd.DataFrame:
    """Return `smiles`, `skeleton`, `temperature_K` and the four physical properties, with gaps."""
    parts = [
        _viscosities(),
        properties.load_vapor_pressure().table,
        properties.load_boiling_point().table.assign(**{TEMPERATURE: ROOM_TEMPERATURE_K}),
        _melting_points().assign(**{TEMPERATURE: ROOM_TEMPERATURE_K}),
    ]
    return _joined(parts, ["smiles", "skeleton", TEMPERATURE])


def _step(reaction: str) -> tuple[str | None, str | None]:
    """Return the neutral parent of `acid microstates>>base microstates`, and the step's target."""
    try:
        acids, bases = ([parse(text) for text in side.split(",")] for side in reaction.split(">>"))
        smiles, parent = standardise(Chem.MolToSmiles(bases[0]))
    except InputError:
        return None, None
    charge, n_acids = Chem.GetFormalCharge(bases[0]), len(parent.GetSubstructMatches(_STRONG_ACID))
    is_strong = parent.HasSubstructMatch(_STRONG_BASE)
    # With a weak base and a carboxylic acid, which step is the nitrogen's is an open question.
    is_clear = is_strong or n_acids == len(parent.GetSubstructMatches(_SULFONIC_ACID))
    on_nitrogen = any(acid.HasSubstructMatch(_PROTONATED) for acid in acids)
    if is_clear and on_nitrogen and charge == -n_acids and basic_nitrogens(parent):
        return smiles, PKA
    return (smiles, ACID_PKA) if charge == -1 and not is_strong else (None, None)


def _viscosities() -> pd.DataFrame:
    """Return the pure liquids of both sources. Where they overlap, ThermoML's repeats prevail."""
    mixtures = pd.read_csv(downloads.MIXTURE_VISCOSITY.fetch())
    pure = mixtures[(mixtures["comp_0"] == 1) | (mixtures["comp_1"] == 1)]
    archive = pd.read_csv(downloads.THERMOML_VISCOSITY.fetch(), low_memory=False)
    archive = archive[archive["N Components"] == 1]
    sources = [
        (pure["SMILES_0"].where(pure["comp_0"] == 1, pure["SMILES_1"]), pure["T"], pure["logV"]),
        (
            archive["Component 1"],
            archive["Temperature (K)"],
            np.log10(archive["Viscosity Value (Pa * s)"] * 1000),
        ),
    ]
    table = pd.concat(
        pd.DataFrame({"smiles": smiles, TEMPERATURE: kelvin.round() + 0.15, VISCOSITY: value})
        for smiles, kelvin, value in sources
    )
    table[TEMPERATURE] = table[TEMPERATURE].round(2)
    return finish(Curated(table), VISCOSITY, 0.2, outvote=True).table


def _melting_points() -> pd.DataFrame:
    raw = pd.read_excel(downloads.BRADLEY_MELTING_POINT.fetch(), engine="calamine")
    bradley = raw.loc[raw["donotuse"].isna(), ["smiles", "mpC"]]
    table = pd.concat(
        [
            bradley.rename(columns={"mpC": MELTING_POINT}),
            properties.load_melting_point().table.drop(columns="skeleton"),
        ]
    )
    return finish(Curated(table), MELTING_POINT, 15, outvote=True).table


def _joined(parts: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    return pd.concat(parts).groupby(keys, as_index=False).first()
