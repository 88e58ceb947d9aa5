import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import AllChem, rdMolTransforms

from qmolprop.chem.molecules import parse
from qmolprop.features.graph_rows import graph_rows
from qmolprop.features.graphs import ELEMENTS, FIRST_CIS_KIND, build_graphs
from tests.samples import AWKWARD, bond_rows, mirrored, respellings


def test_each_site_is_the_bond_that_its_index_names():
    table = bond_rows([*AWKWARD, "[2H]OC([2H])C"]).rename(columns={"molecule": "smiles"})
    rows = graph_rows(table)
    symbols = np.array([*(ELEMENTS[code] for code in rows.graphs.atoms[:, 0]), "H"])
    found = [
        "-".join(sorted(pair))
        for pair in zip(*(symbols[end] for end in rows.end_atoms()), strict=True)
    ]
    assert found == table["bond_type"].tolist()


@pytest.mark.parametrize(
    "molecule",
    [
        "C/C=C\\O",
        "C/C=C/O",
        "C[C@H]1C[C@H]1O",
        "C[C@H]1C[C@@H]1O",
        "C[C@@]1(N)C[C@@H]1O",
        "C[C@H]1C[N@]1O",
    ],
)
def test_cis_pairs_are_on_one_side_in_space(molecule):
    for smiles in respellings(molecule, 6) + respellings(mirrored(molecule)):
        mol = parse(smiles)
        graph, solid = build_graphs([mol]), Chem.AddHs(mol)
        AllChem.EmbedMolecule(solid, randomSeed=1)
        pattern = Chem.MolFromSmarts("[D1]~[!D1]~[!D1]~[D1]")
        expected = {
            frozenset(path[::3])
            for path in mol.GetSubstructMatches(pattern)
            if abs(rdMolTransforms.GetDihedralDeg(solid.GetConformer(), *path)) < 60
        }
        cis = graph.ends[graph.edges[:, 0] >= FIRST_CIS_KIND]
        assert {frozenset(pair) for pair in cis.tolist()} == expected


def test_taking_graphs_equals_building_them():
    order = np.array([5, 0, 5, 9])
    taken = graph_rows(pd.DataFrame({"smiles": AWKWARD})).graphs.take(order)
    built = build_graphs(parse(AWKWARD[i]) for i in order)
    for name, array in vars(built).items():
        np.testing.assert_array_equal(getattr(taken, name), array)
