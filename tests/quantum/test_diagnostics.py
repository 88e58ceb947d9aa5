import numpy as np
import pytest

from qmolprop.quantum import (
    Circuit,
    efficient_su2,
    entangling_capability,
    expressibility,
    gradient_variance,
    strongly_entangling_layers,
    w,
)


def test_expressibility_runs_from_the_idle_circuit_to_haar():
    assert expressibility(Circuit(1, [("rz", 0, w[0])])) == pytest.approx(np.log(75))
    assert expressibility(Circuit(1, [("h", 0), ("rz", 0, w[0])])) == pytest.approx(0.22, abs=0.04)
    assert expressibility(strongly_entangling_layers(3, 4)) < 0.02


def test_entangling_capability_of_known_states():
    assert entangling_capability(efficient_su2(3, 2, "none")) == pytest.approx(0, abs=1e-12)
    assert entangling_capability(Circuit(2, [("h", 0), ("cx", (0, 1))])) == pytest.approx(1)
    haar = (2**3 - 2) / (2**3 + 1)
    assert entangling_capability(strongly_entangling_layers(3, 6)) == pytest.approx(haar, abs=0.02)


def test_gradients_vanish_in_deep_circuits():
    one = gradient_variance(lambda n: Circuit(n, [("ry", 0, w[0])]), [1], n_samples=4000)
    assert one[1] == pytest.approx(0.5, abs=0.03)
    deep = gradient_variance(lambda n: strongly_entangling_layers(n, 12), [4, 6])
    assert deep[4] / deep[6] == pytest.approx(4, rel=0.25)
