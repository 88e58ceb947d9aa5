import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from scipy.spatial.transform import Rotation

from qmolprop import InputError
from qmolprop.chem.conformers import find_conformers
from qmolprop.features.featurizer import Featurizer
from qmolprop.features.structures import STRUCTURE_FEATURES


def describe(name, *bonds):
    return Featurizer(name).transform(pd.DataFrame(bonds, columns=["smiles", "bond_index"]))


@pytest.mark.parametrize("name", STRUCTURE_FEATURES)
def test_no_spelling_or_rotation_changes_them(name):
    first, second = (
        describe(name, ("CC=O", 0), ("CC=O", 2)),
        describe(name, ("O=CC", 1), ("O=CC", 5)),
    )
    np.testing.assert_allclose(first, second, atol=2e-3)
    function, width, _ = STRUCTURE_FEATURES[name]
    found = find_conformers(Chem.MolFromSmiles("NC=O"), 1)
    turned = found._replace(positions=found.positions @ Rotation.random(rng=0).as_matrix() + 3)
    assert function(found, [(0, 1)]).shape == (1, width)
    np.testing.assert_allclose(function(found, [(0, 1)]), function(turned, [(0, 1)]), atol=5e-3)


def test_they_match_textbook_chemistry():
    ethane, amide = describe("xtb", ("CC", 0), ("NC=O", 0))
    assert ethane[1] < 0.05 < 0.25 < amide[1]  # the pi part of the bond order
    assert ethane[7] > 0.9  # a methyl radical keeps its spin
    length, angle, *_ = describe("geometry", ("C", 0))[0]
    assert (length, angle) == pytest.approx((1.09, 109.47), abs=0.01)
    weak, strong = describe("active-space", ("OO", 0), ("CC", 0))
    assert weak[:4].sum() == pytest.approx(4)
    assert weak[1] > 1.5 * strong[1]  # electrons in the antibonding orbital


def test_molecules_that_fail_are_named():
    table = pd.DataFrame({"smiles": ["CC", "C" * 70], "bond_index": 0})
    with pytest.raises(InputError, match=r"Leave out C{70}"):
        Featurizer("geometry").transform_all(table)
