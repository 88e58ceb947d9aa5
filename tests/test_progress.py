from contextlib import contextmanager

import numpy as np
import pytest

from qmolprop import progress
from qmolprop.models import MLP, VQR, Hybrid

X = np.random.default_rng(0).random((40, 2))


Y = 1000 * X.sum(axis=1)


@pytest.mark.parametrize(
    ("model", "bar"),
    [
        (VQR(reps=1, max_iter=9), "LBFGS"),
        (VQR(reps=1, max_iter=9, optimizer="cobyla"), "COBYLA"),
        (Hybrid(MLP(epochs=3), strategy="scratch"), "Training"),
    ],
)
def test_no_optimiser_is_silent(model, bar, monkeypatch):
    steps = []

    @contextmanager
    def task(description, total):
        yield lambda *_, **note: steps.append(description)

    monkeypatch.setattr(progress, "task", task)
    model.fit(X, Y)
    assert steps.count(bar) >= 3
