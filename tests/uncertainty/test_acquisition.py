import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from qmolprop.uncertainty.acquisition import choose


@given(st.integers(0, 1000), st.sampled_from(["both", "diversity"]))
def test_farthest_points_against_a_plain_loop(seed, strategy):
    rng = np.random.default_rng(seed)
    points, uncertainties, known = rng.normal(size=(40, 3)), rng.random(40), rng.normal(size=(3, 3))
    expected = []
    for _ in range(10):
        gaps = cdist(points, np.vstack([known, points[expected]])).min(axis=1)
        expected.append(int(np.argmax(gaps * (uncertainties if strategy == "both" else 1))))
    assert choose(points, uncertainties, 10, strategy, known).tolist() == expected
