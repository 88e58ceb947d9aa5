"""The shipped models' values, intervals and flags. Renew the pins only with new weights."""

from pathlib import Path

import pandas as pd
import pytest

import qmolprop

PINS = Path(__file__).parents[1] / "fixtures" / "shipped"
OPTIONS = {
    "default": {},
    "g4": {"level": "g4"},
    "experiment": {"level": "experiment"},
    "quantum": {"head": "quantum"},
    "ibm_fez": {"head": "quantum", "noise": "ibm_fez"},
}


def pinned(name, setting):
    table = pd.read_csv(PINS / name)
    return table[table.pop("setting") == setting].reset_index(drop=True)


def assert_holds(found, expected):
    pd.testing.assert_frame_equal(
        found[list(expected)], expected, check_dtype=False, atol=2e-3, rtol=1e-4
    )


@pytest.mark.parametrize("setting", OPTIONS)
def test_bond_energies(setting):
    expected = pinned("bonds.csv", setting)
    found = qmolprop.predict_bde(expected["molecule"].unique(), **OPTIONS[setting])
    assert_holds(found.astype({"bond_index": float}), expected)


@pytest.mark.parametrize("setting", ["default", "quantum", "ibm_fez"])
def test_properties(setting):
    expected = pinned("properties.csv", setting).fillna({"conjugate_acid": ""})
    found = qmolprop.predict_properties(expected[["smiles", "temperature_K"]], **OPTIONS[setting])
    assert_holds(found, expected)
