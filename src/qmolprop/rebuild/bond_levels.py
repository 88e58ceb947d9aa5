"""Bond energies at every level of theory that the bond model learns from, as one table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.chem.homolysis import is_covered
from qmolprop.chem.molecules import parse
from qmolprop.chem.standardise import AS_NUMBERED, standardise
from qmolprop.datasets.bond_corpus import bond_corpus, tested_skeletons
from qmolprop.datasets.computed_levels import ELECTRONIC_ENERGY, read_bse49, read_g4
from qmolprop.datasets.splits import fixed_folds
from qmolprop.datasets.xtb_bonds import XTB_ENERGY, load_xtb_bonds
from qmolprop.rebuild.thermal_terms import thermal_terms

COMPOSITE = "bde_composite"
_COLUMNS = [
    "smiles", "skeleton", "bond_index", "bond_type", "source", "part",
    "bde", "bdfe", COMPOSITE, XTB_ENERGY,
]  # fmt: skip
_XTB_FOLDS = 10  # one is held out


def all_levels(files: Sequence[Path], checkpoints: Path, seed: int) -> pd.DataFrame:
    """Return `bond_corpus` and, with their own columns, the composite and the xTB values.

    Those have the part `train` or `held-out`, and no molecule that tests the DFT level trains.
    `files` has the G4 and BSE49 tables, or G4 alone, or neither.
    """
    dft, xtb = bond_corpus(), load_xtb_bonds()
    xtb["source"] = "xTB " + xtb.pop("family")
    tables = [xtb.assign(held_out=fixed_folds(xtb["skeleton"], _XTB_FOLDS) == 0)]
    if files:
        composite = (
            composite_enthalpies(files, checkpoints, seed)
            if len(files) > 1
            else read_g4(files).assign(source="G4")
        )
        composite["held_out"] = is_held_out(composite)
        tables.insert(0, composite.rename(columns={"bde": COMPOSITE}))
    others = pd.concat(tables)
    others = others[others["held_out"] | ~others["skeleton"].isin(tested_skeletons(dft))]
    others["part"] = np.where(others.pop("held_out"), "held-out", "train")
    return pd.concat([dft, others], ignore_index=True).reindex(columns=_COLUMNS)


def composite_enthalpies(files: Sequence[Path], checkpoints: Path, seed: int) -> pd.DataFrame:
    """Join the G4 and BSE49 `files`, with `source`.

    BSE49 gets thermal terms, and is shifted onto G4 by the bonds that they share.
    """
    g4, bse49 = read_g4(files), read_bse49(files)
    bse49["bde"] = bse49[ELECTRONIC_ENERGY] + thermal_terms(bse49, checkpoints, seed)
    g4, bse49 = _by_reaction(g4), _by_reaction(bse49.drop(columns=ELECTRONIC_ENERGY))
    shift = (g4["bde"] - bse49["bde"]).median()
    bse49 = bse49.assign(bde=bse49["bde"] + shift).drop(g4.index, errors="ignore")
    return pd.concat([g4.assign(source="G4"), bse49.assign(source="BSE49")], ignore_index=True)


def is_held_out(composite: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the fifth of the molecules whose composite values nothing trains on.

    Those of one or two heavy atoms always train, as few others have their atoms or bonds.
    """
    sizes = composite["smiles"].map(lambda smiles: parse(smiles).GetNumHeavyAtoms()).to_numpy()
    return (fixed_folds(composite["skeleton"]) == 0) & (sizes > 2)


def _by_reaction(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the molecules that the model covers, and index each bond by its radicals."""
    molecules = {smiles: standardise(smiles, AS_NUMBERED) for smiles in table["smiles"].unique()}
    table = table[table["smiles"].map(lambda smiles: is_covered(molecules[smiles]))]
    reactions = [
        bonds.reaction(bonds.by_index[index])
        for smiles, index in table[["smiles", "bond_index"]].to_numpy()
        for bonds in [molecules[smiles].bonds]
    ]
    return table.set_axis(reactions).groupby(level=0, sort=False).head(1)
