import numpy as np
import pandas as pd
import pytest

from qmolprop.tables.numbers import to_numbers


@pytest.mark.parametrize(
    ("cells", "values", "reason"),
    [
        (["1,234", "2,5"], [1.234, 2.5], ""),
        (["1,234", "1,000.5"], [1234, 1000.5], ""),
        (["1.234", "1.000,5"], [1234, 1000.5], ""),
        (["1 234,5", "N/A"], [1234.5, np.nan], ""),
        (["1,234", "7"], [np.nan, 7], "ambiguous"),
        (["1.234", "2,5"], [np.nan, 2.5], "ambiguous"),
        (["<5", "1e-3"], [np.nan, 0.001], "not a number"),
        (["inf", ""], [np.nan, np.nan], "not a number"),
    ],
)
def test_numbers(cells, values, reason):
    found, reasons = to_numbers(pd.Series(cells, name="y"))
    np.testing.assert_array_equal(found, values)
    assert reason in reasons[0]
    assert bool(reasons[0]) == bool(reason)
    assert reasons[1] == ""
