import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qmolprop.models import Conformal, Linear
from qmolprop.uncertainty.intervals import conformal_quantile


@given(st.integers(1, 200))
def test_the_quantile_covers_at_any_sample_size(n):
    scores = np.arange(n + 1.0)
    covered = [score <= conformal_quantile(np.delete(scores, i)) for i, score in enumerate(scores)]
    assert 0.9 <= np.mean(covered) <= 0.9 + 1 / (n + 1)


def test_intervals_cover_with_a_small_calibration_set():
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        x = rng.random((220, 1))
        y = x[:, 0] + rng.normal(size=220)
        model = Conformal(Linear()).fit(x[:20], y[:20])
        covered.append(np.mean(np.abs(model.predict(x[20:]) - y[20:]) <= model.half_width_))
    assert np.mean(covered) >= 0.89
