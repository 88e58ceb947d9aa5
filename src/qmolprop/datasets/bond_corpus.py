"""The DFT values behind the shipped bond model: what it learns from, and what it never sees."""

import numpy as np
import pandas as pd

from qmolprop.chem.molecules import parse
from qmolprop.datasets.bonds import COMMERCIAL_HALIDES, HALOCARBONS, PFAS, load_bonds
from qmolprop.datasets.splits import fixed_folds

_PFAS_TEST_FOLDS = (0, 1)


def bond_corpus() -> pd.DataFrame:
    """Return all bonds, with `source` and `part` (`train`, `valid`, `test` or `held-out`).

    The bond table keeps its own split. Of the two halogen sets, the largest molecules and a fixed
    fifth of the rest are held out. Two fixed fifths of the PFAS set are tests. No molecule outside
    `train` has a stereoisomer inside it.
    """
    table = load_bonds().table.rename(columns={"set": "part"}).assign(source="bond table")
    parts = [table]
    for name, source, largest in (
        ("commercial halides", COMMERCIAL_HALIDES, 17),
        ("halocarbons", HALOCARBONS, 14),
    ):
        extra = load_bonds(source).table
        extra = extra[~extra["skeleton"].isin(table["skeleton"])]
        sizes = extra["smiles"].map(lambda smiles: parse(smiles).GetNumHeavyAtoms())
        held_out = (sizes >= largest) | (fixed_folds(extra["skeleton"]) == 0)
        parts.append(extra.assign(source=name, part=np.where(held_out, "held-out", "train")))
    pfas = load_bonds(PFAS).table
    is_test = np.isin(fixed_folds(pfas["skeleton"]), _PFAS_TEST_FOLDS)
    parts.append(pfas.assign(source="PFAS", part=np.where(is_test, "test", "train")))
    corpus = pd.concat(parts, ignore_index=True)
    leaks = (corpus["part"] == "train") & corpus["skeleton"].isin(tested_skeletons(corpus))
    return corpus[~leaks].reset_index(drop=True)


def tested_skeletons(corpus: pd.DataFrame | None = None) -> set[str]:
    """Return the molecules that score or calibrate the DFT level, and so must train at no level."""
    corpus = bond_corpus() if corpus is None else corpus
    return set(corpus["skeleton"][corpus["part"] != "train"])
