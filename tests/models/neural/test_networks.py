from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from sklearn.frozen import FrozenEstimator

from qmolprop import InputError, predict_bde
from qmolprop.features.featurizer import Featurizer
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models import (
    GNN,
    MLP,
    BondNetwork,
    Delta,
    Hybrid,
    PaiNNRegressor,
)
from qmolprop.nn.encoders.graph_networks import KINDS
from qmolprop.nn.training import predict
from tests.samples import AWKWARD, MOLECULES, mirrored, respellings

X = np.random.default_rng(0).normal(size=(150, 5))
Y = X[:, 0] * 3 + 10


@pytest.mark.parametrize("kind", KINDS)
def test_graph_networks_learn_from_structure_and_temperature(kind, molecules):
    rows = Featurizer("graph", ("temperature_K",)).transform(molecules)
    model = GNN(kind, width=24, n_layers=2, epochs=30, batch_size=40, learning_rate=0.02)
    assert model.fit(rows, molecules["y"]).score(rows, molecules["y"]) > 0.85
    one_by_one = [model.predict(rows[np.array([i])])[0] for i in (0, 40, 79)]
    np.testing.assert_allclose(one_by_one, model.predict(rows)[[0, 40, 79]], atol=1e-4)


def test_spellings_and_mirror_images_agree(molecules):
    model = GNN(width=16, epochs=1).fit(graph_rows(molecules), molecules["y"])
    for molecule in AWKWARD:
        table = pd.DataFrame({"smiles": respellings(molecule) + respellings(mirrored(molecule))})
        assert np.ptp(model.predict(graph_rows(table))) < 1e-4


@pytest.mark.parametrize(
    "model",
    [
        BondNetwork(width=16, n_layers=2, epochs=15, batch_size=16, learning_rate=0.02),
        GNN(width=24, epochs=15, batch_size=16, learning_rate=0.02),
    ],
)
def test_bond_tasks(model, bonds):
    rows = graph_rows(bonds.rename(columns={"molecule": "smiles"}))
    assert model.fit(rows, bonds["bde"]).score(rows, bonds["bde"]) > 0.85


@pytest.mark.parametrize(
    ("strategy", "keeps_encoder"), [("frozen", True), ("finetune", False), ("scratch", False)]
)
def test_what_each_strategy_trains(strategy, keeps_encoder):
    base = MLP((16,), epochs=20, learning_rate=0.02).fit(X, Y)

    def embed(model):
        return predict(model.network_.encoder, X.astype("f4"))

    before = embed(base)
    hybrid = Hybrid(FrozenEstimator(base), strategy=strategy).fit(X, Y)
    assert np.array_equal(embed(hybrid), before) == keeps_encoder
    np.testing.assert_array_equal(embed(base), before)
    assert hybrid.score(X, Y) > 0.8


def test_controls_have_the_hybrids_parameter_count():
    hybrids = [
        Hybrid(MLP((8,), epochs=1), head=head).fit(X, Y)
        for head in ("quantum", "unentangled", "classical")
    ]
    assert len({sum(p.numel() for p in model.network_.parameters()) for model in hybrids}) == 1
    assert len({model.predict(X[:1])[0] for model in hybrids}) == 3


def test_noise_at_test_time_leaves_the_model_alone():
    model = Hybrid(MLP((8,), epochs=2)).fit(X, Y)
    ideal, noisy = model.predict(X), model.with_noise("ibm_brussels")
    assert np.abs(noisy.predict(X) - ideal).mean() > 0.05
    np.testing.assert_array_equal(model.predict(X), ideal)
    np.testing.assert_array_equal(noisy.with_noise(None).predict(X), ideal)


def test_an_interrupted_fit_resumes_to_the_same_model(tmp_path, interrupt_after):
    model = Hybrid(MLP((8,), epochs=4))
    expected, saves = model.fit(X, Y).predict(X), interrupt_after(6)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y, checkpoint_dir=tmp_path)
    np.testing.assert_array_equal(model.fit(X, Y, checkpoint_dir=tmp_path).predict(X), expected)
    assert saves == [1, 2, 3, 4, 1, 2, 3, 4]
    model.fit(X, -Y, checkpoint_dir=tmp_path)
    assert len(saves) == 16  # other data starts afresh


def test_an_unusable_device_is_named():
    with pytest.raises(InputError, match="abacus"):
        MLP(device="abacus").fit(X, Y)


def test_fine_tuning_starts_from_the_shipped_model():
    table = predict_bde(MOLECULES[::2]).rename(columns={"molecule": "smiles"})
    rows, kilojoules = graph_rows(table), 4.184 * table["bde_pred"].to_numpy()
    model = BondNetwork(strategy="finetune", epochs=2).fit(rows[:100], kilojoules[:100])
    assert np.abs(model.predict(rows[100:]) - kilojoules[100:]).mean() < 4


def test_painn_is_invariant_but_sees_geometry(bonds):
    table = bonds.rename(columns={"molecule": "smiles"})[:200]
    rows = Featurizer("graph+conformer").transform(table)
    model = PaiNNRegressor(width=16, epochs=25, learning_rate=0.01).fit(rows, table["bde"])

    def moved(matrix):
        positions = (rows.graphs.positions @ matrix + 2).astype("f4")
        return model.predict(replace(rows, graphs=replace(rows.graphs, positions=positions)))

    turn, expected = Rotation.random(rng=0).as_matrix(), model.predict(rows)
    np.testing.assert_allclose([moved(turn), moved(-turn)], [expected] * 2, atol=1e-3)
    assert np.abs(moved(1.2 * turn) - expected).mean() > 0.01
    assert model.score(rows, table["bde"]) > 0.8


def test_fine_tuning_learns_a_residual():
    table = predict_bde(MOLECULES[::2]).rename(columns={"molecule": "smiles"})
    shift = np.where(table["bond_type"] == "C-H", 3.0, -2.0)
    rows, y = graph_rows(table), table["bde_pred"].to_numpy() + shift
    network = BondNetwork(strategy="finetune", epochs=12, batch_size=8)
    model = Delta(network, "shipped").fit(rows[:180], y[:180])
    assert np.abs(model.predict(rows[180:]) - y[180:]).mean() < 0.3 * shift.std()
