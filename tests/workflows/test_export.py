import json
import runpy

import numpy as np
import pandas as pd
import pytest
import torch
from qiskit import qasm3, qpy
from qiskit.quantum_info import SparsePauliOp, Statevector
from sklearn.datasets import make_friedman1

import qmolprop
from qmolprop import InputError
from qmolprop.models import MLP, QCNN, QNN, QRF, QSVR, SVR, VQR, Hybrid
from qmolprop.nn import QuantumHead

X, Y = make_friedman1(40, n_features=5, random_state=0)
SMALL = {"n_qubits": 3, "reps": 2, "max_iter": 10}


def value(circuit, observable, x):
    return Statevector(circuit.assign_parameters(x)).expectation_value(observable).real


@pytest.mark.parametrize(
    "model",
    [
        VQR(**SMALL, feature_map="zz", entanglement="full"),
        QNN(**SMALL),
        QCNN(**SMALL),
        QRF(**SMALL, n_estimators=2),
        Hybrid(MLP((8,), epochs=2), n_qubits=3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_form_gives_the_models_prediction(model, tmp_path):
    circuits, found = qmolprop.export(model.fit(X, Y)).values(), []
    for exported, x in zip(circuits, qmolprop.circuit_angles(model, X[:2])[1], strict=True):
        circuit, observable = exported.to_qiskit()
        (tmp_path / "circuit.py").write_text(exported.pennylane_source())
        found.append(
            [
                value(circuit, observable, x),
                value(qasm3.loads(exported.to_qasm3()), observable, x),
                exported.to_pennylane()(x),
                runpy.run_path(tmp_path / "circuit.py")["circuit"](x),
            ]
        )
    np.testing.assert_allclose(np.mean(found, axis=0), model.predict(X[:2])[1], rtol=1e-5)


def test_a_kernels_feature_map_and_a_bare_head():
    model = QSVR(3).fit(X, Y)
    circuit, observable = qmolprop.export(model)["model"].to_qiskit()
    a, b = (
        Statevector(circuit.assign_parameters(x))
        for x in qmolprop.circuit_angles(model, X[:2])[:, 0]
    )
    assert observable is None
    assert abs(a.inner(b)) ** 2 == pytest.approx(
        model.kernel_matrix(model.scaler_.transform(X))[0, 1]
    )
    head = QuantumHead(3, 2)
    found = qmolprop.export(head)["model"].to_pennylane()(np.arctan(X[0, :3]) + np.pi / 2)
    assert found == pytest.approx(head(torch.tensor(X[:1, :3])).item(), abs=1e-5)
    with pytest.raises(InputError, match="no fitted quantum circuit"):
        qmolprop.export(SVR().fit(X, Y))


def test_the_command_writes_all_that_a_prediction_takes(cli, molecules, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    molecules.rename(columns={"y": "../y"}).to_csv("table.csv", index=False)
    options = ["--model", "vqr", "--n-qubits", 2, "--set", "max_iter=5", "-o", "model"]
    cli("train", "-i", "table.csv", "--target-columns", "../y", *options)
    assert (
        cli("export", "CCO", "MEA", "--model-path", "model", "--format", "qiskit", "-o", "out")[0]
        == 0
    )
    with (tmp_path / "out/___y.qpy").open("rb") as file:
        (circuit,) = qpy.load(file)
    terms = json.loads((tmp_path / "out/___y.observable.json").read_text())
    x = pd.read_csv("out/angles.csv").loc[1, ["x0", "x1"]].tolist()
    expected = qmolprop.load("model").predict("NCCO")["../y_pred"][0]
    assert value(circuit, SparsePauliOp.from_list(terms.items()), x) == pytest.approx(
        expected, rel=1e-4
    )
    assert cli("export", "--model-path", "model")[1].startswith("OPENQASM 3.0;")
    assert cli("export", "--model-path", "bde", "--format", "text")[1].count("q8:") == 2
    assert "pka.qasm" in cli("export", "--model-path", "properties", "-o", "heads")[1]
