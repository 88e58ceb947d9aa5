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


def test_boosted_trees_from_a_checkpoint_are_those_of_the_same_data_and_settings(tmp_path):
    for n_rows, max_iter in ((200, 5), (200, 5), (200, 6), (150, 5)):
        data, settings = (X[:n_rows], Y[:n_rows]), {"max_iter": max_iter}
        kept = GradientBoosting(**settings).fit(*data, checkpoint_dir=tmp_path)
        assert (kept.predict(X) == GradientBoosting(**settings).fit(*data).predict(X)).all()
    assert len(list(tmp_path.iterdir())) == 3
