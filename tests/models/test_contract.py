"""What every model has to do."""

import ast
import inspect
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import qmolprop
from qmolprop import InputError, models
from qmolprop.features.featurizer import Featurizer
from qmolprop.models import MLP, QSVR, VQR, Hybrid, Linear, table

X, Y = make_friedman1(500, n_features=6, noise=0.5, random_state=3)
SMALL = {"n_qubits": 2, "reps": 2, "max_iter": 15}
# Settings that make a class quick. Any other public class is tested with its defaults.
QUICK = {
    "VQR": SMALL,
    "QNN": SMALL,
    "QCNN": SMALL | {"n_qubits": 3},
    "QRF": SMALL | {"n_estimators": 2},
    "AdaptiveVQR": {"n_qubits": 2, "max_gates": 2, "max_iter": 5},
    "RandomForest": {"n_estimators": 4},
    "GradientBoosting": {"max_iter": 20},
    "Stack": {"max_iter": 5, "n_folds": 2},
    "MLP": {"hidden": (16,), "epochs": 10, "learning_rate": 0.03},
    "Hybrid": {"base": MLP((16,), epochs=15, learning_rate=0.03), "depth": 2},
    "Conformal": {"estimator": Linear()},
    "Delta": {"estimator": Linear()},
    "Search": {"estimator": Linear(), "grid": {"alpha": [0.1, 1.0]}},
    "Auto": {"epochs": 1, "n_members": 1},
    **{name: {"width": 8, "epochs": 2} for name in ("GNN", "BondNetwork", "PaiNNRegressor")},
}
PUBLIC = [getattr(models, name)(**QUICK.get(name, {})) for name in models.__all__]
ON_MATRICES = [model for model in PUBLIC if not model.reads_graphs]
SINGLE_PRECISION = dict.fromkeys(
    ("check_methods_subset_invariance", "check_methods_sample_order_invariance"), "single precision"
)


def name_of(model):
    return type(model).__name__


@estimator_checks.parametrize_with_checks(
    ON_MATRICES,
    expected_failed_checks=lambda m: SINGLE_PRECISION if isinstance(m, MLP | Hybrid) else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [m for m in PUBLIC if m.reads_graphs], ids=name_of)
def test_the_same_contract_on_graphs(model, bonds, tmp_path):
    for check in ("parameters_default_constructible", "no_attributes_set_in_init", "set_params"):
        getattr(estimator_checks, f"check_{check}")(name_of(model), clone(model))
    rows = bonds.rename(columns={"molecule": "smiles"})[:120]
    graphs = Featurizer("graph+conformer+paper").transform(rows)
    y = rows["bde"].to_numpy()
    with pytest.raises(NotFittedError):
        model.predict(graphs)
    for bad_X, bad_y in ((graphs.descriptors, y), (graphs, y[1:]), (graphs, y * np.inf)):
        with pytest.raises(ValueError, match=r"graphs|Each row|infinity"):
            clone(model).fit(bad_X, bad_y)

    fitted = clone(model)
    assert fitted.fit(graphs, y) is fitted
    assert fitted.get_params() == model.get_params()
    expected, some = fitted.predict(graphs), np.array([90, 3, 41])
    assert expected.shape == y.shape
    np.testing.assert_allclose(fitted.predict(graphs[some]), expected[some], atol=1e-3)
    np.testing.assert_allclose(clone(model).fit(graphs, y).predict(graphs), expected, atol=1e-3)
    qmolprop.save(fitted, tmp_path)
    np.testing.assert_allclose(qmolprop.load(tmp_path).predict(graphs), expected)
    with pytest.raises(InputError, match="descriptors"):
        fitted.predict(graphs.with_descriptors(graphs.descriptors[:, 1:]))


@pytest.mark.parametrize("model", PUBLIC, ids=name_of)
def test_fit_names_any_impossible_setting(model):
    for name in model.get_params(deep=False).keys() - {"estimator"}:
        with pytest.raises(InputError, match=f"^{name} cannot be"):
            clone(model).set_params(**{name: -1.5}).fit(X, Y)


@pytest.mark.parametrize(
    "name", ["VQR", "QSVR", "QNN", "QCNN", "QRF", "MKL", "SVR", "RandomForest", "MLP", "Hybrid"]
)
def test_learns_with_no_arguments_whatever_the_units(name):
    features, targets = X * [1, 1e4, 1e-3, 1, 1, 1] + 50, Y * 1e3 - 7
    model = getattr(models, name)().fit(features[:250], targets[:250])
    assert model.score(features[250:], targets[250:]) > 0.7


@pytest.mark.parametrize(("module", "package"), [(table, models), (qmolprop, qmolprop)])
def test_type_checkers_see_the_names_that_are_loaded_lazily(module, package):
    declared = {
        alias.name: node.module
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    for name in package.__all__:
        assert declared[name] == getattr(package, name).__module__


def test_saved_estimators_predict_the_same_in_a_new_process(tmp_path):
    models = [
        VQR(**SMALL, shots=50),
        QSVR(kernel="projected"),
        Hybrid(MLP(epochs=1), noise=qmolprop.quantum.NoiseModel(0.1)),
    ]
    np.save(tmp_path / "x.npy", X)
    for number, model in enumerate(models):
        qmolprop.save(model.fit(X[:50], Y[:50]), tmp_path / str(number))
    script = (
        "import numpy as np, qmolprop\n"
        "np.save('y', [qmolprop.load(name).predict(np.load('x.npy')) for name in '012'])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npy"), [m.predict(X) for m in models], rtol=1e-5
    )
