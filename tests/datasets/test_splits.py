import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmolprop import InputError
from qmolprop.datasets.splits import assign_folds, fixed_folds
from tests.samples import MOLECULES

SAME = ["C[C@H](N)CO", "C[C@@H](N)CO", "OCC(C)N"]
TABLE = pd.DataFrame(
    {"smiles": SAME + MOLECULES * 2, "y": np.arange(163.0), "bond_type": [*"abcd" * 40, *"eee"]}
)


def folds(split, seed=0, n=5):
    return pd.Series(assign_folds(TABLE, split, n, seed=seed, target="y"))


@given(st.sampled_from(["molecule", "scaffold"]), st.integers(0, 1000))
def test_a_molecule_never_straddles_folds(split, seed):
    found = folds(split, seed)
    assert found[:3].nunique() == 1
    assert found.groupby(TABLE["smiles"]).nunique().max() == 1
    assert found.value_counts().between(28, 38).all()


def test_scaffolds_and_bond_classes_stay_together():
    assert folds("scaffold")[TABLE["smiles"].str.contains("c1")].nunique() == 1
    assert folds("bond-class").groupby(TABLE["bond_type"]).nunique().max() == 1


def test_the_stratified_split_balances_quintiles():
    counts = pd.crosstab(folds("stratified"), pd.qcut(TABLE["y"], 5))
    assert np.ptp(counts.to_numpy()) <= 2


def test_the_seed_decides():
    assert folds("molecule", 1).equals(folds("molecule", 1))
    assert not folds("molecule", 1).equals(folds("molecule", 2))


def test_too_few_groups():
    with pytest.raises(InputError, match="too few"):
        folds("bond-class", n=6)


def test_fixed_folds_follow_the_hash():
    key = "LFQSCWFLJHTTHZ"
    assert (
        fixed_folds(pd.Series([key]))[0]
        == int.from_bytes(hashlib.sha256(key.encode()).digest()) % 5
    )
