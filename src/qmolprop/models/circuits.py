"""Finding the circuits inside any fitted model, and the angles that it feeds them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.models.meta.delta import Delta
from qmolprop.models.neural.hybrid import Hybrid
from qmolprop.models.predictor import Predictor
from qmolprop.models.quantum.multiple_kernels import MKL
from qmolprop.models.quantum.qsvr import QSVR
from qmolprop.models.quantum.variational import VQR
from qmolprop.nn.heads import QuantumHead
from qmolprop.pretrained.bonds.model import BondModel
from qmolprop.pretrained.bonds.readout import BondReadout
from qmolprop.pretrained.encoder import TARGETS
from qmolprop.pretrained.properties.predictor import PropertyPredictor
from qmolprop.quantum import Circuit
from qmolprop.quantum.devices.device import Device
from qmolprop.quantum.interop.exported import ExportedCircuit
from qmolprop.quantum.library import FEATURE_MAPS
from qmolprop.quantum.observables import pauli
from qmolprop.tables.sources import as_source

Named = Iterator[tuple[str, ExportedCircuit]]


def export(model: Any) -> dict[str, ExportedCircuit]:
    """Return the circuits of a fitted quantum model, hybrid or `QuantumHead`, by name.

    The name is the target's, or `model`. A forest's prediction is the mean of its numbered members.
    """
    if not (found := dict(_circuits(model, "model"))):
        raise InputError(f"This {type(model).__name__} holds no fitted quantum circuit.")
    return found


def circuit_angles(model: Any, X: Any, *, smiles_column: str | None = None) -> NDArray[np.float64]:
    """Return `(rows, circuits, angles)`: the `x` of each of `export(model)`, for each row of X.

    X is what the model's `predict` takes. The classical steps before the circuit run here.
    """
    count = len(export(model))
    predict = model.predict
    if isinstance(model, Predictor):
        source = as_source(X)
        predict, X = model.job(source, smiles_column, None).work, source.whole()
    rows, found = X.iloc if isinstance(X, pd.DataFrame) else X, []
    for row in range(len(X)):  # one by one: models merge equal rows
        with _Recorder() as recorder:
            result = predict(rows[row : row + 1])
        if not recorder.angles:
            raise InputError(f"Row {row + 1}: {result['error'].iloc[0]}")
        found.append(recorder.angles[:: len(recorder.angles) // count])
    return np.array(found)


class _Recorder(Device):
    def __init__(self) -> None:
        super().__init__()
        self.angles: list[NDArray] = []

    def expectations(self, circuit: Circuit, labels: list[str], x: NDArray, w: NDArray) -> NDArray:
        if len(w) or len(x) == 1:  # and not a projected kernel's support vectors
            self.angles.append(x[0])
        return np.zeros((len(x), len(labels)))

    def overlaps(self, feature_map: Circuit, A: NDArray, B: NDArray | None) -> NDArray:
        self.angles.append(A[0])
        return np.zeros((len(A), len(A if B is None else B)))


def _circuits(model: Any, name: str) -> Named:
    match model:
        case Predictor():
            for target, fitted in model.models.items():
                yield from _circuits(fitted, target)
        case VQR() if hasattr(model, "weights_"):
            members = zip(model.weights_, model.coef_, model.intercept_, strict=True)
            for number, (weights, coef, intercept) in enumerate(members):
                terms = dict(zip(model.observables, coef.tolist(), strict=True))
                terms["I" * model.circuit.n_qubits] = float(intercept)
                label = name if len(model.weights_) == 1 else f"{name}-{number}"
                yield label, ExportedCircuit(model.circuit, weights, terms)
        case QSVR() if hasattr(model, "support_"):
            build, n = FEATURE_MAPS[model.feature_map], model.support_.shape[1]
            yield (
                name,
                ExportedCircuit(build(n, model.feature_reps, model.entanglement), np.empty(0), {}),
            )
        case MKL() if hasattr(model, "support_"):
            circuit = FEATURE_MAPS["zz"](model.n_qubits_, 1, model.entanglement)
            yield name, ExportedCircuit(circuit, np.empty(0), {})
        case Delta() if hasattr(model, "estimator_"):
            yield from _circuits(model.estimator_, f"{name}-correction")
        case QuantumHead():
            yield name, _head(model)
        case Hybrid() if hasattr(model, "network_") and model.head != "classical":
            yield name, _head(model.network_.head.head, *model.target_scale_, *model.target_offset_)
        case BondModel():
            yield from _circuits(model.readout, name)
        case BondReadout():
            network = model.network_
            outputs = TARGETS, network.quantum_heads, network.scale, network.offset
            for target, projected, scale, offset in zip(*outputs, strict=True):
                yield target, _head(projected.head, scale, offset)
        case PropertyPredictor():
            (basicity,), pka = model.network_.basicity.quantum_heads, model.pka
            yield pka.name, _head(basicity.head, pka.error_unit, pka.usual)
            heads = zip(model.laws.outputs, model.network_.physical.quantum_heads, strict=True)
            yield from ((output, _head(projected.head)) for output, projected in heads)
        case object(estimator_=inner) | object(best_estimator_=inner):
            yield from _circuits(inner, name)


def _head(head: Any, scale: Any = 1.0, offset: Any = 0.0) -> ExportedCircuit:
    n = head.circuit.n_qubits
    terms = {pauli(n, "Z", [qubit]): float(scale) for qubit in range(n)} | {"I" * n: float(offset)}
    return ExportedCircuit(
        head.circuit, head.weight.detach().cpu().double().flatten().numpy(), terms
    )
