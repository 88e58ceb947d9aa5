"""Finding the circuits inside any fitted model, and the angles that it feeds them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from qmolprop.errors import InputError
from qmolprop.models.meta.delta import Delta
from qmolprop.models.meta.reduced import Reduced
from qmolprop.models.neural.hybrid import Hybrid
from qmolprop.models.predictor import Predictor
from qmolprop.models.quantum.quantum_kernel import QuantumKernelRegressor
from qmolprop.models.quantum.variational import VQR
from qmolprop.nn.heads import CircuitHead, QuantumHead
from qmolprop.nn.layers import QuantumLayer
from qmolprop.pretrained.bonds.model import BondModel
from qmolprop.pretrained.bonds.readout import BondReadout
from qmolprop.pretrained.encoder import TARGETS
from qmolprop.pretrained.properties.predictor import PropertyPredictor
from qmolprop.quantum import Circuit
from qmolprop.quantum.interop.exported import ExportedCircuit
from qmolprop.quantum.ladder.z_sum import encoding_angles
from qmolprop.quantum.noise import noise_model
from qmolprop.quantum.observables import z_sum


class _Found(NamedTuple):
    """A circuit, and the way from the model's input to its `(rows, angles)`, if there is one."""

    name: str
    exported: ExportedCircuit
    angles: Callable[[Any], NDArray] | None = None


def export(model: Any) -> dict[str, ExportedCircuit]:
    """Return the circuits of a fitted quantum model, hybrid, head or layer, by name.

    The name is the target's, or `model`. A forest's prediction is the mean of its numbered members.
    A layer has a numbered circuit for each of its observables.
    """
    return {found.name: found.exported for found in _all_circuits(model)}


def circuit_angles(model: Any, X: Any, *, smiles_column: str | None = None) -> NDArray[np.float64]:
    """Return `(rows, circuits, angles)`: the `x` of each of `export(model)`, for each row of X.

    X is what the model's `predict` takes. The classical steps before the circuit run here.
    """
    ways = [found.angles for found in _all_circuits(model) if found.angles]
    if not ways:
        raise InputError("Angles need a fitted estimator, or a model from `train`.")
    X = model.features(X, smiles_column) if isinstance(model, Predictor) else X
    return np.stack([angles(X) for angles in ways], axis=1).astype(np.float64)


def first_circuit(model: Any) -> Circuit | None:
    """Return the circuit of a fitted estimator, or None if it has none."""
    return next((found.exported.circuit for found in _circuits(model, "model")), None)


def _all_circuits(model: Any) -> list[_Found]:
    if not (found := list(_circuits(model, "model"))):
        raise InputError(f"This {type(model).__name__} holds no fitted quantum circuit.")
    return found


def _circuits(model: Any, name: str) -> Iterator[_Found]:
    def own_angles(X: Any) -> NDArray:
        return model.angles(model._check_predict(X))

    match model:
        case Predictor():
            for target, fitted in model.models.items():
                yield from _circuits(fitted, target)
        case VQR() if hasattr(model, "weights_"):
            circuit, labels, noise = model.circuit_, model.labels_, noise_model(model.noise)
            members = zip(model.weights_, model.coef_, model.intercept_, strict=True)
            for number, (weights, coef, intercept) in enumerate(members):
                terms = dict(zip(labels, coef.tolist(), strict=True))
                terms["I" * circuit.n_qubits] = float(intercept)
                label = name if len(model.weights_) == 1 else f"{name}-{number}"
                yield _Found(label, ExportedCircuit(circuit, weights, terms, noise), own_angles)
        case QuantumKernelRegressor() if hasattr(model, "support_"):
            exported = ExportedCircuit(
                model.circuit_, model.map_weights_, {}, noise_model(model.noise)
            )
            yield _Found(name, exported, own_angles)
        case Delta() if hasattr(model, "estimator_"):
            yield from _behind(model.corrector_input, model.estimator_, f"{name}-correction")
        case Reduced() if hasattr(model, "estimator_"):
            yield from _behind(model.reducer_.transform, model.estimator_, name)
        case QuantumHead():
            yield _Found(name, _head(model))
        case QuantumLayer():
            for number, terms in enumerate(model.observables.terms()):
                yield _Found(f"{name}-{number}", _exported(model, terms))
        case Hybrid() if hasattr(model, "network_") and model.head != "classical":
            projected: Any = model.network_.head

            @torch.no_grad()
            def angles(X: Any) -> NDArray:
                return encoding_angles(projected.projection(torch.tensor(model.embed(X)))).numpy()

            exported = _head(projected.head, *model.target_scale_, *model.target_offset_)
            yield _Found(name, exported, angles)
        case BondModel():
            yield from _circuits(model.readout, name)
        case BondReadout():
            network = model.network_
            outputs = TARGETS, network.quantum_heads, network.scale, network.offset
            for target, projected, scale, offset in zip(*outputs, strict=True):
                yield _Found(target, _head(projected.head, scale, offset))
        case PropertyPredictor():
            (basicity,), pka = model.network_.basicity.quantum_heads, model.pka
            yield _Found(pka.name, _head(basicity.head, pka.error_unit, pka.usual))
            heads = zip(model.laws.outputs, model.network_.physical.quantum_heads, strict=True)
            yield from (_Found(output, _head(projected.head)) for output, projected in heads)
        case object(estimator_=inner) | object(best_estimator_=inner):
            yield from _circuits(inner, name)


def _behind(step: Callable[[Any], Any], inner: Any, name: str) -> Iterator[_Found]:
    """Yield the circuits of a model whose input has first been through `step`."""
    for found in _circuits(inner, name):
        yield found._replace(angles=lambda X, angles=found.angles: angles(step(X)))  # type: ignore[misc]


def _head(head: Any, scale: Any = 1.0, offset: Any = 0.0) -> ExportedCircuit:
    n = head.circuit.n_qubits
    own = head.observables.terms()[0] if isinstance(head, CircuitHead) else z_sum(n)
    terms = {label: float(scale) * value for label, value in own.items()}
    return _exported(head, terms | {"I" * n: terms.get("I" * n, 0.0) + float(offset)})


def _exported(module: Any, terms: dict[str, float]) -> ExportedCircuit:
    weights = module.weight.detach().cpu().double().flatten().numpy()
    return ExportedCircuit(module.circuit, weights, terms, module.noise)
