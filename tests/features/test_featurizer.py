import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Avalon import pyAvalonTools
from rdkit.Chem import Descriptors, MACCSkeys, rdMolDescriptors

from qmolprop import InputError
from qmolprop.features.featurizer import Featurizer
from tests.samples import AWKWARD, bond_rows, respellings

SMILES = "CC(C)Cc1ccc(C(C)C(=O)O)cc1"
WIDTHS = {
    **{"maccs": 166, "pcfp": 881, "morgan": 2048, "rpair": 2048, "rtorsion": 2048},
    **dict.fromkeys(["avalon", "ecfp6", "fcfp4", "extended", "standard"], 1024),
    **{"rdesc": len(Descriptors.descList), "physchem": 104, "maccs+avalon": 1190},
}


def features(name, smiles):
    return Featurizer(name).transform(pd.DataFrame({"smiles": smiles}))


@pytest.mark.parametrize("name", WIDTHS)
def test_width_and_independence_of_spelling(name):
    if name == "pcfp":
        pytest.importorskip("skfp")
    matrix = features(name, [*respellings(SMILES), "C"])
    assert matrix.shape == (5, WIDTHS[name])
    assert (matrix[:4] == matrix[0]).all()
    assert (matrix[4] != matrix[0]).any()


@pytest.mark.parametrize(
    ("name", "direct"),
    [
        ("maccs", lambda m: list(MACCSkeys.GenMACCSKeys(m))[1:]),
        ("avalon", lambda m: list(pyAvalonTools.GetAvalonFP(m, nBits=1024))),
        ("ecfp6", lambda m: list(rdMolDescriptors.GetMorganFingerprintAsBitVect(m, 3, 1024))),
        (
            "fcfp4",
            lambda m: list(
                rdMolDescriptors.GetMorganFingerprintAsBitVect(m, 2, 1024, useFeatures=True)
            ),
        ),
        ("rdesc", lambda m: list(Descriptors.CalcMolDescriptors(m).values())),
    ],
)
def test_against_direct_rdkit_calls(name, direct):
    np.testing.assert_allclose(
        features(name, [SMILES])[0], direct(Chem.MolFromSmiles(SMILES)), rtol=1e-6
    )


def test_the_papers_features_against_a_plain_loop():
    table = bond_rows(AWKWARD).rename(columns={"molecule": "smiles"})
    expected = []
    for smiles, index in zip(table["smiles"], table["bond_index"], strict=True):
        bond = Chem.AddHs(Chem.MolFromSmiles(smiles)).GetBondWithIdx(index)
        ends = [
            (
                atom.GetAtomicNum(),
                {"SP": 1, "SP2": 2, "SP3": 3}.get(atom.GetHybridization().name, 0),
                sum(n.GetSymbol() in "CNO" for n in atom.GetNeighbors()),
            )
            for atom in (bond.GetBeginAtom(), bond.GetEndAtom())
        ]
        expected.append([*max(ends), *min(ends)])
    np.testing.assert_array_equal(Featurizer("paper").transform(table), expected)


@pytest.mark.parametrize("molecule", AWKWARD)
def test_rich_features_do_not_depend_on_spelling(molecule):
    def rows(smiles):
        table = bond_rows([smiles]).rename(columns={"molecule": "smiles"})
        return sorted(Featurizer("rich").transform(table).tolist())

    assert all(rows(other) == rows(molecule) for other in respellings(molecule, 2))


def test_bond_features_need_bonds():
    with pytest.raises(InputError, match="bond_index"):
        features("rich", ["CCO"])


def test_acceptors_are_counted_alike_in_every_rdkit_release():
    counts = features("physchem", ["Cn1cccc1", "c1ccncc1", "CC(N)=O", "OCCN"])[:, 3]
    assert counts.tolist() == [0, 1, 1, 2]
