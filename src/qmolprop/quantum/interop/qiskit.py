"""Circuits to and from Qiskit."""

import cmath
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

from qmolprop.errors import InputError, require_extra
from qmolprop.quantum import angles
from qmolprop.quantum.angles import Angle, Value, evaluate, formula_steps
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES, Gate, decompose, expand

# x[3] in a ParameterVector, _x_3_ once Qiskit has written that as OpenQASM, or plain x3 and x_3.
_FEATURE_NAME = re.compile(r"_?x[_\[]?(\d*)[_\]]?")
_SYMPY_FUNCTIONS = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "Abs": "abs"}


def to_qiskit(circuit: Circuit) -> Any:
    """Return a `QuantumCircuit` with the parameters `w[i]` and `x[i]`."""
    require_extra("qiskit", "qiskit")
    from qiskit.circuit import ParameterVector, QuantumCircuit

    x, w = ParameterVector("x", circuit.n_features), ParameterVector("w", circuit.n_weights)
    *values, phase = evaluate([*circuit.angles, circuit.global_phase], x, w)
    result = QuantumCircuit(circuit.n_qubits, global_phase=phase)
    for gate, value in zip(circuit.gates, values, strict=True):
        getattr(result, gate.name)(*([] if value is None else [value]), *gate.qubits)
    return result


def from_qiskit(circuit: Any, features: Any = None, *, all_used: bool = True) -> Circuit:
    """Return a `QuantumCircuit` as a `Circuit`. Final measurements and barriers are left out.

    `features` lists parameters, vectors of them, or their names; by default those called `x[i]` or
    `xi`. The weights are the other parameters, in Qiskit's order. A feature that the circuit does
    not have is refused, unless `all_used` is off.
    """
    require_extra("qiskit", "qiskit")
    from qiskit.circuit import QuantumCircuit

    if not isinstance(circuit, QuantumCircuit):
        raise InputError(f"A {type(circuit).__name__} is no Qiskit QuantumCircuit.")
    names = [parameter.name for parameter in circuit.parameters]
    vectors = {p.vector.name: p.vector for p in circuit.parameters if hasattr(p, "vector")}
    for given in (
        features if isinstance(features, list | tuple) else ["x" if features is None else features]
    ):
        name = getattr(given, "name", given)
        if isinstance(name, str) and name in vectors:  # x[2] stays third, even if x[1] is unused
            names = list(dict.fromkeys([*(element.name for element in vectors[name]), *names]))
    return read_circuit(circuit, input_symbols(names, features, all_used))


def input_symbols(names: list[str], features: Any, all_used: bool = True) -> dict[str, Angle]:
    """Return a feature for each name among `features`, and a weight for each other, in order."""
    chosen = _feature_names(features, names)
    if all_used and (unknown := [name for name in chosen if name not in names]):
        raise InputError(f"The circuit has no parameter {unknown[0]}. It has: {names}.")
    if len(set(chosen)) < len(chosen):
        raise InputError("A feature is named twice.")
    weights = [name for name in names if name not in chosen]
    places = [*range(len(chosen))]
    if features is None:  # x0 and x2 keep their gap; x1 and x2 count from 1
        numbers = [int(re.sub(r"\D", "", name) or 0) for name in chosen]
        places = numbers if numbers[:1] == [0] and len({*numbers}) == len(numbers) else places
    symbols = {name: angles.x[place] for place, name in zip(places, chosen, strict=True)}
    return symbols | {name: angles.w[index] for index, name in enumerate(weights)}


def read_circuit(circuit: Any, symbols: Mapping[str, Value]) -> Circuit:
    """Return a `QuantumCircuit` with each of its parameters replaced by the value of that name."""
    from qiskit.circuit import Parameter

    parameters = {parameter.name: parameter for parameter in circuit.parameters}
    # Formulas are read by way of SymPy, which gives some names meanings of their own.
    safe = {name: Parameter(f"qmolprop{place}") for place, name in enumerate(parameters)}
    renamed = circuit.assign_parameters({parameters[name]: new for name, new in safe.items()})
    reader = _Reader({new.name: symbols[name] for name, new in safe.items()})
    gates = list(reader.gates(renamed, range(circuit.num_qubits)))
    steps = list(formula_steps(symbols.values()))
    counts = (
        max((step.operands[0] + 1 for step in steps if step.operation == source), default=0)
        for source in angles.SOURCES
    )
    return Circuit(circuit.num_qubits, gates, reader.phase, *counts)


def _feature_names(features: Any, names: list[str]) -> list[str]:
    if features is None:
        found = {name: match for name in names if (match := _FEATURE_NAME.fullmatch(name))}
        return sorted(found, key=lambda name: int(found[name][1] or 0))
    if isinstance(features, str):  # a parameter's name, or a vector's
        return [name for name in names if name.startswith(f"{features}[")] or [features]
    if isinstance(features, Iterable) or hasattr(features, "params"):
        return [name for each in features for name in _feature_names(each, names)]
    if not hasattr(features, "name"):
        raise InputError(f"features takes parameters or their names, not {features!r}.")
    return [features.name]


class _Reader:
    """Turns instructions into our gates, through Qiskit's own definitions of all others."""

    def __init__(self, symbols: Mapping[str, Value]) -> None:
        from qiskit.circuit.library import get_standard_gate_name_mapping

        self.symbols, self.measured = symbols, set[int]()
        self.standard = {k: g.base_class for k, g in get_standard_gate_name_mapping().items()}
        self.phase: Value = 0.0

    def gates(self, circuit: Any, qubits: Any) -> Iterator[Gate]:
        """Yield the gates of a circuit whose qubits are these of ours."""
        self.phase += self._angle(circuit.global_phase)
        place = dict(zip(circuit.qubits, qubits, strict=True))
        for instruction in circuit.data:
            own = tuple(place[qubit] for qubit in instruction.qubits)
            if instruction.name == "measure":
                self.measured.update(own)
            elif instruction.name != "barrier":
                if instruction.is_control_flow() or instruction.name in ("reset", "initialize"):
                    raise _refusal(instruction.name, "it is not a unitary gate")
                if self.measured.intersection(own):
                    raise _refusal("measure", f"{instruction.name} follows it on the same qubit")
                yield from self._operation(instruction.operation, own)

    def _operation(self, operation: Any, qubits: tuple[int, ...]) -> list[Gate]:
        name = operation.name
        is_standard = getattr(operation, "base_class", None) is self.standard.get(name, False)
        if is_standard and name in (*GATES, "u", "global_phase"):
            values = [self._angle(parameter) for parameter in operation.params]
            if name == "global_phase":
                self.phase += values[0]
                return []
            if name == "u":
                theta, phi, lam = values
                turns = ("p", lam), ("ry", theta), ("p", phi)
                gates = [Gate(name, qubits, angle) for name, angle in turns if angle != 0]
                return gates or [Gate("id", qubits)]
            return [Gate(name, qubits, *values)]
        gates = list(self.gates(_definition(operation), qubits))
        if name in GATES and GATES[name].n_qubits == len(qubits):  # as our OpenQASM defines it
            whole = Gate(name, qubits, *map(self._angle, operation.params[:1]))
            if decompose(whole) and gates in (decompose(whole), _without_names(whole)):
                return [whole]
        return gates

    def _angle(self, value: Any) -> Value:
        if not getattr(value, "parameters", None):
            return float(value)
        if hasattr(value, "name"):
            return self.symbols[value.name]
        return self._formula(_as_sympy(value))

    def _formula(self, node: Any) -> Any:
        if node.is_Symbol:
            return self.symbols[node.name]
        if node.is_number and node.is_real:
            return float(node)
        kind, operands = type(node).__name__, [self._formula(part) for part in node.args]
        if kind in ("Add", "Mul", "Pow"):
            return reduce(getattr(operator, kind.lower()), operands)
        if kind in ("conjugate", "re"):
            return operands[0]
        if (function := _SYMPY_FUNCTIONS.get(kind, kind)) not in angles.FUNCTIONS:
            raise _refusal(str(node), "an angle must be a real formula")
        return Angle(function, *operands)


def _as_sympy(expression: Any) -> Any:
    """Return a formula that has the expression's value at a trial point.

    Qiskit's `sympify` can be wrong where terms cancel, and its text can lack a bracket.
    """
    import sympy

    for scale in (1, 0.01, 10):  # until the point is in the domain of any arcsin or log
        point = {
            p: scale * (0.3 + 0.6 / (2 + n) ** 0.5) for n, p in enumerate(expression.parameters)
        }
        with suppress(RuntimeError, ZeroDivisionError):
            expected = complex(expression.bind(point))
            break
    else:
        return expression.sympify()
    numbers = {sympy.Symbol(p.name): sympy.Float(value) for p, value in point.items()}
    for read in (expression.sympify, lambda: sympy.sympify(str(expression), {"conj": sympy.re})):
        formula = sympy.S(read())
        found = complex(sympy.N(formula.xreplace(numbers)))
        if cmath.isclose(found, expected, abs_tol=1e-9) or (found.imag and expected.imag):
            return formula
    raise _refusal(str(expression), "Qiskit gives no formula that has this angle's values")


def _without_names(gate: Gate) -> list[Gate]:
    return list(expand([gate], lambda name: not GATES[name].decomposition))


def _definition(operation: Any) -> Any:
    from qiskit import QiskitError, QuantumCircuit, transpile

    try:
        if (definition := getattr(operation, "definition", None)) is not None:
            return definition
        alone = QuantumCircuit(operation.num_qubits)
        alone.append(operation, alone.qubits)
        options = {"optimization_level": 0, "qubits_initially_zero": False}
        found = transpile(alone, basis_gates=["u", "cx"], **options)
    except (QiskitError, TypeError) as error:
        raise _refusal(operation.name, "Qiskit has no decomposition of it") from error
    if operation.name in found.count_ops():
        raise _refusal(operation.name, "it is not a unitary gate")
    return found


def _refusal(name: str, reason: str) -> InputError:
    return InputError(f"Cannot import {name!r}: {reason}.")
