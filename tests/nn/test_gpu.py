"""Training with `--device cuda`. Skipped where there is no GPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import qmolprop
from qmolprop.features.featurizer import Featurizer
from qmolprop.features.graph_rows import graph_rows
from qmolprop.models import MLP, Hybrid
from qmolprop.models.catalog import Recipe
from qmolprop.nn import QuantumLayer
from qmolprop.nn.encoders.gated import BondEncoder
from qmolprop.nn.network import Network
from qmolprop.nn.seeding import seeded
from qmolprop.nn.training import encoder_schedule, train
from qmolprop.quantum import angle_encoding, efficient_su2

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
GRAPH_NETWORKS = ("dmpnn", "egc", "gat", "gcn", "tcn")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in ("auto", "mlp", "painn", "bondnet", *GRAPH_NETWORKS)),
        ("bondnet", {"strategy": "finetune"}),
        ("hq-mlp", {"noise": "ibm_fez"}),
        ("hq-mlp", {"depth": 6, "strategy": "scratch"}),
        ("hq-dmpnn", {"strategy": "frozen"}),
    ],
)
def test_a_gpu_learns_as_the_processor_does(name, settings, molecules, bonds, tmp_path):
    of_bonds = name == "bondnet"
    table = bonds.rename(columns={"molecule": "smiles", "bde": "y"}) if of_bonds else molecules
    X, errors = Featurizer(Recipe(name).feature_names(of_bonds)).transform(table), {}
    for device in ("cpu", "cuda"):
        recipe = Recipe(name, settings | {"epochs": 8, "batch_size": 16, "device": device})
        model = recipe.estimator().fit(X, table["y"])
        errors[device] = np.abs(model.predict(X) - table["y"]).mean()
    assert errors["cuda"] < errors["cpu"] + 0.15 * table["y"].std()
    qmolprop.save(model, tmp_path)
    np.testing.assert_allclose(qmolprop.load(tmp_path).predict(X), model.predict(X), atol=1e-4)


def test_an_interrupted_fit_resumes(interrupt_after, tmp_path):
    X = np.random.default_rng(0).normal(size=(150, 5))
    model = Hybrid(MLP((8,), epochs=4), device="cuda")
    expected, epochs = model.fit(X, X[:, 0]).predict(X), interrupt_after(6)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0], checkpoint_dir=tmp_path)
    found = model.fit(X, X[:, 0], checkpoint_dir=tmp_path).predict(X)
    assert epochs == [1, 2, 3, 4] * 2
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("n_qubits", "options"),
    [(4, {}), (4, {"noise": "ibm_fez"}), (30, {"noise": "ibm_fez"}), (3, {"shots": 10**7})],
)
def test_a_layer_gives_the_processors_values_and_gradients(n_qubits, options):
    circuit = angle_encoding(n_qubits) + efficient_su2(n_qubits, 1)
    layer, x, found = QuantumLayer(circuit, **options), torch.rand(5, n_qubits), []
    for device in ("cpu", "cuda"):
        values = layer.to(device)(x.to(device))
        gradient = torch.autograd.grad(values.sum(), layer.weight)[0]
        found.append((values.cpu(), gradient.cpu()))
    torch.testing.assert_close(*found, atol=1e-2 if "shots" in options else 1e-4, rtol=0)


def test_a_recorded_step_trains_as_the_plain_one_does(bonds):
    rows = graph_rows(bonds.rename(columns={"molecule": "smiles"}))
    targets, losses = (bonds[["bde"]].to_numpy("f4") - 90) / 15, []
    for accelerated in (False, True):
        with seeded(0):
            network = Network(BondEncoder(32, 2, 0.0, 0), torch.nn.Linear(48, 1)).cuda()
        schedule = replace(encoder_schedule(4, 16, 2e-3), accelerated=accelerated)
        losses.append(train(network, rows, targets, schedule, units=rows.graph)[:, 0])
    assert losses[1][-1] < 0.8 * losses[1][0]
    np.testing.assert_allclose(*losses, rtol=0.05)
