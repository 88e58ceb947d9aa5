"""The data behind the shipped bond model: what it learns from, and what it never sees."""

import numpy as np
import pandas as pd

from qmolprop.chem.molecules import parse
from qmolprop.datasets.bonds import COMMERCIAL_HALIDES, HALOCARBONS, PFAS, load_bonds
from qmolprop.datasets.grafts import graft_fluoroalkyls, graft_groups
from qmolprop.datasets.splits import fixed_folds

_HALOGEN_SET_REPEATS = 3  # they are 1% of the molecules, and the only large ones or iodides
_GRAFTS = 2000
_FLUOROALKYL_COPIES = 2


def bond_corpus(g4: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return all bonds, with `source` and `part` (`train`, `valid`, `test` or `held-out`).

    The bond table keeps its own split. Of the two halogen sets, the largest molecules and a fixed
    fifth of the rest are held out; of the G4 values, a fixed fifth. No molecule outside `train`
    has a stereoisomer, or a label of any kind, inside it.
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
    if g4 is not None:
        g4 = g4.rename(columns={"bde": "bde_g4"})
        g4 = g4.assign(source="G4", part=np.where(fixed_folds(g4["skeleton"]), "train", "held-out"))
        parts.append(g4)
    corpus = pd.concat(parts, ignore_index=True)
    # A held-out G4 value does not bar the same molecule's DFT labels: only DFT is scored.
    unseen = corpus["skeleton"][(corpus["part"] != "train") & (corpus["source"] != "G4")]
    leaks = (corpus["part"] == "train") & corpus["skeleton"].isin(unseen)
    return corpus[~leaks].reset_index(drop=True)


def tested_skeletons() -> set[str]:
    """Return the molecules that score the DFT level, and so must train at no level.

    They are the corpus outside `train`, and folds 0 and 1 of the PFAS set.
    """
    corpus, pfas = bond_corpus(), load_bonds(PFAS).table["skeleton"]
    return {*corpus["skeleton"][corpus["part"] != "train"], *pfas[fixed_folds(pfas) < 2]}


def training_rows(corpus: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the training part, with the halogen sets repeated and grafted molecules added.

    `unit` numbers the copies of molecules: the rows of one go into a batch together.
    """
    rng = np.random.default_rng(seed)
    train = corpus[corpus["part"] == "train"]
    halogen_sets = train[train["source"].isin(["commercial halides", "halocarbons"])]
    pieces = [
        pd.concat([
            train,
            graft_groups(train[train["source"] != "G4"], _GRAFTS, rng),
            graft_fluoroalkyls(train, _FLUOROALKYL_COPIES, rng),
        ]),
        *[halogen_sets] * (_HALOGEN_SET_REPEATS - 1),
    ]  # fmt: skip
    rows = pd.concat([piece.assign(copy=n) for n, piece in enumerate(pieces)], ignore_index=True)
    return rows.assign(unit=rows.groupby(["copy", "smiles"]).ngroup()).drop(columns="copy")
