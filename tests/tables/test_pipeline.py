import pytest

import qmolprop


@pytest.mark.parametrize("function", ["predict_properties", "predict_bde", "screen"])
def test_a_bad_smiles_keeps_its_row_and_stops_nothing(function):
    found = getattr(qmolprop, function)(["N", "c1cc", "N"])
    assert (found["error"] != "").tolist() == [False, True, False]
