from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from qmolprop.chem.molecules import parse
from qmolprop.pretrained.properties.laws import Laws
from qmolprop.pretrained.properties.network import BASE, KIND, property_rows
from qmolprop.pretrained.properties.predictor import shipped_property_predictor
from qmolprop.pretrained.properties.protonation import Repulsion, SitePairs
from qmolprop.pretrained.properties.table import PROPERTIES


@given(st.lists(st.floats(-8, 8), min_size=11, max_size=11))
def test_any_constants_obey_the_physics(outputs):
    laws, outputs = Laws(PROPERTIES), torch.tensor(outputs, dtype=torch.float64)
    curves = laws.values(outputs, torch.linspace(150, 1000, 60, dtype=torch.float64))
    assert (curves["viscosity_log10_cP"].diff() < 0).all()
    assert (curves["vapor_pressure_log10_mmHg"].diff() > 0).all()
    assert (curves["density_kg_m3"].diff() <= 0).all()
    assert (curves["vaporization_enthalpy_kJ_mol"].diff() < 0).all()
    boiling = laws.values(outputs, curves["boiling_point_degC"] + 273.15)
    assert boiling["vapor_pressure_log10_mmHg"] == pytest.approx(np.log10(760))


def test_the_shipped_model_was_built_from_todays_table():
    assert shipped_property_predictor().properties == list(PROPERTIES)


def test_the_enthalpy_is_the_slope_of_the_liquids_pressure():
    kelvin = torch.tensor([280.0, 320.0], dtype=torch.float64, requires_grad=True)
    curves = Laws(PROPERTIES).values(torch.zeros(11, dtype=torch.float64), kelvin)
    (slope,) = torch.autograd.grad(curves["liquid_vapor_pressure_log10_mmHg"].sum(), kelvin)
    expected = 8.314462e-3 * np.log(10) * kelvin**2 * slope
    torch.testing.assert_close(curves["vaporization_enthalpy_kJ_mol"], expected, rtol=2e-3, atol=0)


def basic_sites(molecules):
    rows = property_rows(map(parse, molecules))
    return rows[rows.descriptors[:, KIND] == BASE]


def test_pairs_of_sites_are_as_far_apart_as_rdkit_says():
    molecules = ["NCCN1CCNCC1", "CCN", "C1CN2CCN1CC2", "Nc1ccncc1", "N" + "C" * 14 + "N"]
    sites = basic_sites(molecules)
    pairs = SitePairs.of(sites, np.random.default_rng(0).random(len(sites)))
    atoms, found = sites.sites.index.tolist(), {}
    for first, second, *path in zip(*pairs, strict=True):
        found[sites.graph[first], *sorted((atoms[first], atoms[second]))] = path
    assert {key: bonds for key, (bonds, *_) in found.items()} == {
        (number, *pair): min(Chem.GetDistanceMatrix(parse(smiles))[pair], 10)
        for number, smiles in enumerate(molecules)
        for pair in combinations(sites.sites.index[sites.graph == number].tolist(), 2)
    }
    assert found[0, 3, 6] == [3, 2, False]
    assert found[2, 2, 5] == [3, 3, False]
    assert found[3, 0, 4] == [4, 2, True]


def test_two_equal_sites_that_do_not_repel_differ_by_the_statistical_factor():
    sites, first = basic_sites(["NCCN"]), torch.tensor([9 + np.log10(2)])
    pkas = torch.tensor([9.0, 9.0], dtype=torch.float64)
    second = Repulsion(at_three_bonds=0).second_pkas(sites, pkas, first)
    assert (first - second).item() == pytest.approx(np.log10(4))
