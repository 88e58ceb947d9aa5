import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from qmolprop.models import GradientBoosting, RandomForest

X, Y = make_friedman1(1500, n_features=6, noise=1, random_state=0)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForest(n_estimators=7), RandomForestRegressor),
        (GradientBoosting(max_iter=30), HistGradientBoostingRegressor),
    ],
)
def test_our_tree_arrays_predict_as_scikit_learn_does(ours, theirs):
    x = X.round(1).astype(np.float32)
    expected = theirs(**ours.get_params()).fit(x[:300], Y[:300]).predict(x)
    np.testing.assert_allclose(ours.fit(x[:300], Y[:300]).predict(x), expected, rtol=1e-9)
