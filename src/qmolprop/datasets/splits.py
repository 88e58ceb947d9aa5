"""Folds for cross-validation. Each function gives every row the number of its fold."""

import hashlib
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import GroupKFold

from qmolprop.chem.molecules import parse, scaffold, skeleton
from qmolprop.errors import InputError, check_choice

SPLITS = ("molecule", "scaffold", "bond-class", "random", "stratified")


def assign_folds(
    table: pd.DataFrame, split: str, n_folds: int, *, seed: int, target: str
) -> NDArray[np.int64]:
    """Split a table that has a `smiles` column.

    `molecule` and `scaffold` keep a molecule and its stereoisomers in one fold. The others do not:
    `bond-class` holds out whole bond types, `random` deals out rows, and `stratified` deals them
    out evenly over Murcko scaffolds and the quintiles of `target`.
    """
    check_choice("split", split, SPLITS)
    if n_folds < 2:
        raise InputError("Cross-validation needs at least 2 folds.")
    if split in ("scaffold", "stratified") and "smiles" not in table:
        raise InputError(f"The {split} split needs molecules.")
    if split == "stratified":
        return _stratified(table, n_folds, seed, target)
    if split == "bond-class" and "bond_type" not in table:
        raise InputError("The bond-class split needs a table of bonds (a bond_index column).")
    groups: dict[str, Callable[[], ArrayLike]] = {
        "molecule": lambda: molecule_groups(table),
        "scaffold": lambda: _scaffold_groups(table),
        "bond-class": lambda: table["bond_type"],
        "random": lambda: np.arange(len(table)),
    }
    codes, distinct = pd.factorize(pd.Series(groups[split]()))
    if len(distinct) < n_folds:
        raise InputError(
            f"The {split} split finds {len(distinct)} groups, too few for {n_folds} folds."
        )
    # Unshuffled, GroupKFold evens out the folds' sizes; the seed decides between equal groups.
    shuffled = np.random.default_rng(seed).permutation(len(distinct))[codes]
    folds = np.empty(len(table), dtype=np.int64)
    for fold, (_, rows) in enumerate(GroupKFold(n_folds).split(codes, groups=shuffled)):
        folds[rows] = fold
    return folds


def molecule_groups(table: pd.DataFrame) -> NDArray[np.int64]:
    """Number the molecules, so that spellings and stereoisomers of one share a number."""
    keys = table["skeleton"] if "skeleton" in table else _per_molecule(table["smiles"], skeleton)
    return pd.factorize(keys)[0]


def fixed_folds(skeletons: pd.Series, n_folds: int = 5) -> NDArray[np.int64]:
    """Return SHA-256(skeleton) modulo `n_folds`: a molecule's fold is the same in every table."""
    codes, distinct = pd.factorize(skeletons)
    digests = (hashlib.sha256(key.encode()).hexdigest() for key in distinct)
    return np.array([int(digest, 16) % n_folds for digest in digests], dtype=np.int64)[codes]


def coverage_folds(skeletons: pd.Series) -> NDArray[np.int64]:
    """Return folds within a fixed fifth, for cross-fitting: seven, which five does not divide."""
    return fixed_folds(skeletons, 7)


def _per_molecule(smiles: pd.Series, describe: Callable) -> pd.Series:
    return smiles.map({text: describe(parse(text)) for text in smiles.unique()})


def _scaffold_groups(table: pd.DataFrame) -> pd.Series:
    molecules = pd.Series(molecule_groups(table), index=table.index)
    # Tautomers share a skeleton but not always a scaffold, so the first spelling decides.
    scaffolds = _per_molecule(table["smiles"].groupby(molecules).transform("first"), scaffold)
    # Molecules without a ring share no scaffold, and as one group they would outweigh a fold.
    return scaffolds.where(scaffolds != "", molecules.astype(str))


def _stratified(table: pd.DataFrame, n_folds: int, seed: int, target: str) -> NDArray[np.int64]:
    scaffolds = pd.factorize(_per_molecule(table["smiles"], scaffold))[0]
    quintiles = np.ceil(table[target].rank(pct=True) * 5)
    # Dealing sorted rows in turn also spreads strata of fewer rows than there are folds.
    order = np.lexsort((np.random.default_rng(seed).random(len(table)), scaffolds, quintiles))
    return np.argsort(order) % n_folds
