import numpy as np
import pytest
import torch

from qmolprop import InputError
from qmolprop.nn.muon import _orthogonalise
from qmolprop.nn.network import Dropout, MLPEncoder, Network
from qmolprop.nn.training import Schedule, predict, train

X = np.random.default_rng(0).normal(size=(200, 16)).astype("f4")
Y = X[:, :1] - X[:, 1:2]


def network():
    torch.manual_seed(0)
    return Network(MLPEncoder(16, (32,), 0.1), torch.nn.Linear(32, 1))


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_resuming_gives_the_uninterrupted_result(optimizer):
    schedule, states = Schedule(6, 32, 1e-2, optimizer=optimizer), []
    options = {"validation": (X[150:], Y[150:])}
    whole, resumed = network(), network()

    def keep(state):
        states.append({name: value.clone() for name, value in state.items()})

    history = train(whole, X[:150], Y[:150], schedule, on_epoch=keep, **options)
    again = train(resumed, X[:150], Y[:150], schedule, resume=states[2], **options)
    np.testing.assert_array_equal(again, history)
    np.testing.assert_array_equal(predict(resumed, X), predict(whole, X))
    assert history[-1, 0] < 0.7 * history[0, 0]


def test_the_best_epoch_is_kept():
    model = network()
    history = train(model, X, Y, Schedule(8, 32, 1e-2), validation=(X, -Y))
    assert np.mean((predict(model, X) + Y) ** 2) == pytest.approx(history[:, 1].min(), rel=1e-5)
    assert history[:, 1].argmin() < 7


def test_a_loss_that_is_not_finite_stops_training():
    with pytest.raises(InputError, match="not finite"):
        train(network(), X * np.inf, Y, Schedule(2))


def test_training_leaves_the_global_generator_alone():
    model = network()
    before = torch.get_rng_state()
    train(model, X, Y, Schedule(1))
    assert torch.equal(torch.get_rng_state(), before)


def test_muons_update_is_close_to_the_polar_factor():
    matrix = torch.tensor(X[:40])
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_its_basis = left.T @ _orthogonalise(matrix[None])[0] @ right.T
    torch.testing.assert_close(in_its_basis, torch.eye(16), atol=0.35, rtol=0)


def test_dropout_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(40_000))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
