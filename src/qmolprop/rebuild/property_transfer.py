"""Molecules with no measurement, for the property teachers to label for their student."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from rdkit import Chem

from qmolprop import progress
from qmolprop.chem.molecules import parse
from qmolprop.chem.standardise import PARENT_TAUTOMER, standardise
from qmolprop.datasets.made_molecules import recombined_molecules
from qmolprop.errors import InputError
from qmolprop.pretrained.properties.table import BOILING_POINT, PKA

NO_SERIES = -1
_MAX_HEAVY_ATOMS, _MAX_FIRST_MEMBER = 40, 18
_RECOMBINED_PER_SERIES = 30
_ADDED_CARBONS = (0, 1, 2, 3, 4, 6, 8, 11, 14, 18)
_END_OF_CHAIN = Chem.MolFromSmarts("[CH3][CH2;!R]")


def transfer_molecules(corpus: pd.DataFrame, n_recombined: int, seed: int) -> pd.DataFrame:
    """Return `smiles` made from the parts of those in `corpus`, and homologous `series`.

    Within a series, the chain grows and the other atoms keep their order.
    """
    rng, trained = random.Random(seed), corpus[~corpus["held_out"]]
    # These two tables stand for drugs and for liquids.
    groups = [trained.loc[trained["target"] == t, "smiles"].unique() for t in (PKA, BOILING_POINT)]
    acids = trained.loc[trained["target"] == "acid_pka", "smiles"].unique()
    made = [
        *recombined_molecules([*groups[0], *acids], 2 * n_recombined // 3, _MAX_HEAVY_ATOMS, rng),
        *recombined_molecules([*groups[0], *groups[1]], n_recombined // 3, _MAX_FIRST_MEMBER, rng),
    ]
    made = sorted(set(_standardised(made)) - set(corpus["smiles"]))
    bases, liquids = (list(_chain_first(group)) for group in (groups[0], groups[1]))
    n_each = n_recombined // _RECOMBINED_PER_SERIES // 2
    firsts = [s for group in (bases, liquids) for s in rng.sample(group, min(n_each, len(group)))]
    members = [("C" * n + s, series) for series, s in enumerate(firsts) for n in _ADDED_CARBONS]
    return pd.DataFrame([*((s, NO_SERIES) for s in made), *members], columns=["smiles", "series"])


def with_measured(measured: pd.DataFrame, series: pd.Series, n_molecules: int) -> pd.Series:
    """Return the `series` of all molecules to label, by their numbers. The made ones are last."""
    made = series.set_axis(range(n_molecules - len(series), n_molecules))
    return pd.concat([pd.Series(NO_SERIES, np.unique(measured["molecule"])), made])


def _standardised(molecules: Sequence[str]) -> Iterator[str]:
    for smiles in progress.track(sorted(set(molecules)), "Standardising"):
        with suppress(InputError):
            yield standardise(smiles, PARENT_TAUTOMER).smiles


def _chain_first(molecules: Sequence[str]) -> Iterator[str]:
    """Yield the small molecules that have an ethyl group, written from its end."""
    for mol in map(parse, molecules):
        if mol.GetNumAtoms() <= _MAX_FIRST_MEMBER and (end := mol.GetSubstructMatch(_END_OF_CHAIN)):
            yield Chem.MolToSmiles(mol, rootedAtAtom=end[0])
