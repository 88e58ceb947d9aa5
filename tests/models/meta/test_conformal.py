import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_friedman1

from qmolprop.models import SVR, Conformal, Search

X, Y = make_friedman1(1500, n_features=6, noise=1, random_state=0)


class Spy(RegressorMixin, BaseEstimator):
    """Reads its group from column 0, and fails if asked about one that it was fitted on."""

    def __init__(self, answer=0.0):
        self.answer = answer

    def fit(self, X, y, groups=None):
        np.testing.assert_array_equal(groups, X[:, 0])
        self.seen_ = set(groups)
        return self

    def predict(self, X):
        assert not self.seen_ & set(X[:, 0])
        return np.full(len(X), self.answer)


def test_search_and_calibration_keep_groups_apart():
    groups = np.arange(60.0) // 3
    search = Search(Spy(), {"answer": [0.0, 2.0, 5.0]})
    model = Conformal(search).fit(groups[:, None], np.full(60, 1.8), groups)
    assert model.estimator_.best_params_ == {"answer": 2.0}
    assert model.half_width_ == pytest.approx(0.2)


@pytest.mark.parametrize("n", [200, 700])
def test_intervals_cover(n):
    model = Conformal(SVR()).fit(X[:n], Y[:n])
    assert 0.85 < np.mean(np.abs(model.predict(X[700:]) - Y[700:]) <= model.half_width_) < 0.96
