import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qmolprop.pretrained.properties.laws import Laws
from qmolprop.pretrained.properties.predictor import shipped_property_predictor
from qmolprop.pretrained.properties.table import PROPERTIES


@given(st.lists(st.floats(-8, 8), min_size=6, max_size=6))
def test_any_constants_obey_the_physics(outputs):
    laws, outputs = Laws(PROPERTIES), torch.tensor(outputs, dtype=torch.float64)
    curves = laws.values(outputs, torch.linspace(150, 1000, 60, dtype=torch.float64))
    assert (curves["viscosity_log10_cP"].diff() < 0).all()
    assert (curves["vapor_pressure_log10_mmHg"].diff() > 0).all()
    boiling = laws.values(outputs, curves["boiling_point_degC"] + 273.15)
    assert boiling["vapor_pressure_log10_mmHg"] == pytest.approx(np.log10(760))


def test_the_shipped_model_was_built_from_todays_table():
    assert shipped_property_predictor().properties == list(PROPERTIES)
