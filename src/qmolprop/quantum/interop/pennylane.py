"""Circuits to and from PennyLane. Wire i is our qubit i."""

import linecache
import math
import traceback
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from qmolprop.errors import InputError, require_extra
from qmolprop.quantum import angles
from qmolprop.quantum.angles import Angle, Symbols, Value, evaluate, formula_texts
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES, Gate, expand

_NAMES = {kind.pennylane: name for name, kind in GATES.items() if kind.pennylane}
_MAX_DENSE_WIRES = 8
_NO_EFFECT = ("Barrier", "WireCut", "Snapshot")


def from_pennylane(function: Callable, features: Any, weights: Any = None) -> Circuit:
    """Return a QNode or quantum function of `(x, w)`, or with no `weights` of `x`, as a `Circuit`.

    `features` and `weights` give each argument's size, its shape, or an array like it. The circuit
    takes them flattened. What the function measures is left out: give it as an observable.
    """
    require_extra("pennylane", "pennylane")
    import autoray
    import pennylane as qml

    if getattr(function, "compile_pipeline", None):
        raise InputError(
            "Cannot import a QNode's transforms, such as inserted noise. Import it without them, "
            "and give any noise to the model."
        )
    autoray.register_backend(Angle, "numpy")  # so that qml.math takes our symbols for numbers
    inputs = [_symbols(angles.x, features)]
    inputs += [] if weights is None else [_symbols(angles.w, weights)]
    try:
        tape = qml.tape.make_qscript(getattr(function, "func", function))(*inputs)
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(
            f"Cannot import {_failed_line(error)}: it must only pass real formulas of the "
            f"arguments to gates ({error}). For AmplitudeEmbedding, use amplitude_encoding; for "
            "evolve or exp, PauliRot or ApproxTimeEvolution."
        ) from error
    wires = list(getattr(getattr(function, "device", None), "wires", None) or tape.wires)
    if all(isinstance(wire, int | np.integer) for wire in wires):
        wires = list(range(max(wires, default=0) + 1))
    if unknown := [wire for wire in tape.wires if wire not in wires]:
        raise InputError(f"Cannot import the wire {unknown[0]!r}: the wires are {wires}.")
    phases: list[Value] = []
    place = {wire: qubit for qubit, wire in enumerate(wires)}
    gates = [gate for operation in tape.operations for gate in _gates(operation, place, phases)]
    return Circuit(len(wires), gates, sum(phases, 0.0), *(each.size for each in inputs))


def to_pennylane(circuit: Circuit, observable: Mapping[str, float], device: Any = None) -> Callable:
    """Return a QNode of one row of features, or of a batch. The circuit must have no weights."""
    require_extra("pennylane", "pennylane")
    import pennylane as qml

    gates = _known_gates(circuit)

    def output(x: Any) -> Any:
        x = qml.math.stack(x) if isinstance(x, list | tuple) else x
        columns = [x[..., index] for index in range(circuit.n_features)]
        *values, phase = evaluate(
            [*(g.angle for g in gates), circuit.global_phase], columns, (), qml.math
        )
        for gate, value in zip(gates, values, strict=True):
            operation = getattr(qml, GATES[gate.name].pennylane)
            operation(*([] if value is None else [value]), wires=gate.qubits)
        if not observable:
            qml.GlobalPhase(-phase)
            return qml.state()
        words = [qml.pauli.string_to_pauli_word(label[::-1]) for label in observable]
        return qml.expval(qml.dot(list(observable.values()), words))

    return qml.QNode(output, device or qml.device("default.qubit", circuit.n_qubits))


def pennylane_source(circuit: Circuit, observable: Mapping[str, float], notes: list[str]) -> str:
    """Return a module that defines `gates(x)` and the QNode `circuit(x)`, and needs no qmolprop.

    `x` is one row of features, or a batch of rows. The circuit must have no weights.
    """
    gates = _known_gates(circuit)
    functions = {name: f"qml.math.{name}" for name in angles.FUNCTIONS}
    *texts, phase = formula_texts(
        [*(gate.angle for gate in gates), -circuit.global_phase],
        lambda _, index: f"x[..., {index}]",
        functions=functions,
    )
    lines = [*(f"# {note}" for note in notes), "import pennylane as qml", "", "", "def gates(x):"]
    lines.append("    x = qml.math.stack(x) if isinstance(x, (list, tuple)) else x")
    for gate, text in zip(gates, texts, strict=True):
        arguments = ", ".join(filter(None, (text, f"wires={list(gate.qubits)}")))
        lines.append(f"    qml.{GATES[gate.name].pennylane}({arguments})")
    if observable:
        lines.append("    terms = [")
        lines += [
            f"        {value!r} * qml.pauli.string_to_pauli_word({label[::-1]!r}),"
            for label, value in observable.items()
        ]
        lines += ["    ]", "    return qml.expval(sum(terms[1:], terms[0]))"]
    else:
        lines += [f"    qml.GlobalPhase({phase})"] if circuit.global_phase != 0 else []
        lines.append("    return qml.state()")
    device = f'qml.device("default.qubit", {circuit.n_qubits})'
    return "\n".join([*lines, "", "", f"circuit = qml.QNode(gates, {device})"]) + "\n"


def _failed_line(error: Exception) -> str:
    """Return the last line of the user's own code that an error passed through."""
    libraries = ("qmolprop", "pennylane", "numpy", "autoray", "functools")
    own = [
        linecache.getline(frame.f_code.co_filename, number).strip() or frame.f_code.co_name
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(libraries)
    ]
    return repr(own[-1]) if own else "it"


def _known_gates(circuit: Circuit) -> list[Gate]:
    return list(expand(circuit.gates, lambda name: GATES[name].pennylane))


def _symbols(symbols: Symbols, like: Any) -> np.ndarray:
    if isinstance(like, Mapping):
        raise InputError("Give the function one array of weights, and here its size or shape.")
    shape = like if isinstance(like, tuple) else (like,) if np.ndim(like) == 0 else np.shape(like)
    array = np.empty(math.prod(shape), dtype=object)
    array[:] = [symbols[index] for index in range(len(array))]
    return array.reshape(shape)


def _gates(operation: Any, place: Mapping[Any, int], phases: list[Value]) -> Iterator[Gate]:
    """Yield our gates, by PennyLane's decompositions of all others; collect the global phases."""
    name = operation.name
    if name in _NO_EFFECT:
        return
    if name in _NAMES or name == "GlobalPhase":
        if any(np.ndim(value) for value in operation.data):
            raise InputError(f"Cannot import {name!r}: its angle is a batch. Write it for one row.")
        values = [np.asarray(value).item() for value in operation.data]
        qubits = tuple(place[wire] for wire in operation.wires)
        if name == "GlobalPhase":
            phases.append(-values[0])
        elif name != "Identity" or len(qubits) == 1:
            yield Gate(_NAMES[name], qubits, *values)
        return
    try:
        parts = operation.decomposition()
    except Exception as error:  # one that needs numbers fails in any way on symbols
        if not (parts := _pauli_rotations(operation)):
            raise InputError(
                f"Cannot import {name!r}: PennyLane cannot decompose it into gates whose angles "
                "are formulas of the arguments."
            ) from error
    for part in parts:
        yield from _gates(part, place, phases)


def _pauli_rotations(operation: Any) -> list:
    """Return exp(i angle G) as a rotation for each term of G, if they commute; else nothing."""
    import pennylane as qml

    if not getattr(operation, "has_generator", False) or len(operation.wires) > _MAX_DENSE_WIRES:
        return []
    wires, angle = operation.wires, np.asarray(operation.data[0]).item()
    generator = qml.matrix(operation.generator(), wire_order=wires)
    terms = qml.pauli_decompose(generator, wire_order=wires, pauli=True)
    if not all(first.commutes_with(second) for first, second in combinations(terms, 2)):
        return []
    return [
        qml.PauliRot(-2 * size.real * angle, "".join(word.values()), list(word))
        if word
        else qml.GlobalPhase(-size.real * angle)
        for word, size in terms.items()
    ]
