from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from qmolprop import InputError
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models import MLP
from qmolprop.nn.batches import BatchSize, collate
from qmolprop.nn.encoders.gated import BondEncoder, OffsetHead
from qmolprop.nn.muon import _orthogonalise
from qmolprop.nn.network import Dropout, MLPEncoder, Network
from qmolprop.nn.training import Schedule, encoder_schedule, predict, train

X = np.random.default_rng(0).normal(size=(200, 16)).astype("f4")
Y = X[:, :1] - X[:, 1:2]


def network():
    torch.manual_seed(0)
    return Network(MLPEncoder(16, (32,), 0.1), torch.nn.Linear(32, 1))


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_resuming_gives_the_uninterrupted_result(optimizer, interrupt_after, tmp_path):
    schedule = Schedule(6, batch_size=32, learning_rate=1e-2, optimizer=optimizer)
    job = partial(train, inputs=X[:150], targets=Y[:150], validation=(X[150:], Y[150:]))
    history = job(whole := network(), schedule=schedule)
    epochs = interrupt_after(3)
    with pytest.raises(KeyboardInterrupt):
        job(network(), schedule=schedule, checkpoint_dir=tmp_path)
    again = job(resumed := network(), schedule=schedule, checkpoint_dir=tmp_path)
    assert epochs == [1, 2, 3, 4, 5, 6]
    np.testing.assert_array_equal(again, history)
    np.testing.assert_array_equal(predict(resumed, X), predict(whole, X))
    assert history[-1, 0] < 0.7 * history[0, 0]


@pytest.mark.parametrize("change", ["labels", "start", "truncated"])
def test_a_stale_or_damaged_checkpoint_is_not_resumed(change, interrupt_after, tmp_path):
    epochs, model = interrupt_after(2), network()
    with pytest.raises(KeyboardInterrupt):
        train(network(), X, Y, Schedule(3), checkpoint_dir=tmp_path)
    if change == "start":
        model.head.bias.data += 1
    if change == "truncated":
        (path,) = tmp_path.iterdir()
        path.write_bytes(path.read_bytes()[:500])
    train(model, X, Y + (change == "labels"), Schedule(3), checkpoint_dir=tmp_path)
    assert epochs == [1, 2, 1, 2, 3]


def test_training_on_the_processor_leaves_any_gpu_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda *_: pytest.fail("CUDA was started"))
    assert np.isfinite(MLP((4,), epochs=1).fit(X, Y.ravel()).predict(X)).all()


def test_the_best_epoch_is_kept():
    model = network()
    history = train(model, X, Y, Schedule(8, batch_size=32, learning_rate=1e-2), validation=(X, -Y))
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


def test_padding_changes_no_row(bonds):
    batch = collate(graph_rows(bonds.rename(columns={"molecule": "smiles"})))
    encoder, padded = BondEncoder(16, 2, 0.0, 0), batch.padded(BatchSize(*np.add(batch.size, 7)))
    assert padded.size == tuple(np.add(batch.size, 7))
    torch.testing.assert_close(encoder(padded)[:-7], encoder(batch))


def test_a_heavier_target_pulls_harder():
    network, inputs = torch.nn.Linear(1, 1), np.zeros((3, 1), "f4")
    targets, weights = np.array([[[0], [1], [np.nan]], [[1], [3], [9]]], "f4")
    train(network, inputs, targets, Schedule(300, learning_rate=0.05), weights=weights)
    assert network.bias.item() == pytest.approx(0.75, abs=0.01)


def test_bfloat16_trains_as_single_precision_does(bonds, monkeypatch):
    monkeypatch.setattr("qmolprop.nn.training._has_bfloat16", lambda: True)
    rows = graph_rows(bonds.rename(columns={"molecule": "smiles"}))
    targets, losses = (bonds[["bde"]].to_numpy("f4") - 90) / 15, []
    for accelerated in (False, True):
        torch.manual_seed(0)
        network = Network(BondEncoder(16, 1, 0.1, 0), OffsetHead(24, 1))
        schedule = replace(encoder_schedule(4, 16, 1e-2), accelerated=accelerated)
        losses.append(train(network, rows, targets, schedule, units=rows.graph)[:, 0])
    assert losses[1][-1] < 0.8 * losses[1][0]
    assert (losses[0] != losses[1]).all()
    np.testing.assert_allclose(*losses, rtol=0.1)
