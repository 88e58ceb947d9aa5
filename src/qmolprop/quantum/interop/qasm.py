"""Circuits to and from OpenQASM. Qiskit's parsers read it; writing it needs no extra."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from qmolprop.errors import InputError, require_extra
from qmolprop.quantum import angles
from qmolprop.quantum.angles import formula_steps, formula_texts
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import GATES, Gate, decompose
from qmolprop.quantum.interop.qiskit import input_symbols, read_circuit

_UNDEFINED = ("rzz", "rzx", "rxx", "sxdg", "ryy", "iswap", "ecr")  # each needs only earlier ones
_VERSION_2 = re.compile(r"^\s*OPENQASM\s+2", re.MULTILINE)


def from_qasm(source: str | Path, features: Any = None) -> Circuit:
    """Return OpenQASM 2 or 3, as text or in a file, as a `Circuit`.

    `features` names some of its inputs; see `from_qiskit`. The weights are the others, with w2
    before w10. Version 2 has no inputs.
    """
    is_text = isinstance(source, str) and ";" in source
    try:
        text = str(source) if is_text else Path(source).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {source}: {error}") from error
    is_version_2 = bool(_VERSION_2.search(text))
    require_extra("qiskit", "qiskit", *([] if is_version_2 else ["qiskit_qasm3_import"]))
    from qiskit import qasm2

    try:
        if is_version_2:
            circuit = qasm2.loads(text, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
            symbols: Mapping[str, Any] = input_symbols([], features)
        else:
            from qmolprop.quantum.interop.qasm3_syntax import read_version_3

            circuit, symbols = read_version_3(text, features)
    except Exception as error:  # its parser has several kinds, with no common base
        reason = str(error) or "its syntax is wrong"
        raise InputError(
            f"Cannot read {'the OpenQASM' if is_text else source}: {reason}"
        ) from error
    return read_circuit(circuit, symbols)


def to_qasm3(circuit: Circuit, comments: Iterable[str] = ()) -> str:
    """Return OpenQASM 3 with the inputs `x0`, `x1`, ... and `w0`, ...

    From ten on they are `x00`, `x01` and so on, so that sorting the names keeps their order.
    """
    every = [*circuit.angles, circuit.global_phase]
    for step in formula_steps(every):
        if step.operation in ("abs", "sign"):
            raise InputError(f"OpenQASM has no function {step.operation}.")
    counts = {"x": circuit.n_features, "w": circuit.n_weights}

    def name(source: str, index: int) -> str:
        return f"{source}{index:0{len(str(counts[source] - 1))}}"

    lines = ["OPENQASM 3.0;", 'include "stdgates.inc";', *(f"// {line}" for line in comments)]
    lines += map(_definition, _undefined(gate.name for gate in circuit.gates))
    lines += [f"input float[64] {name(s, index)};" for s in counts for index in range(counts[s])]
    lines.append(f"qubit[{circuit.n_qubits}] q;")
    *texts, phase = formula_texts(every, name)
    lines += [f"gphase({phase});"] if circuit.global_phase != 0 else []
    lines += [_line(gate, text, "q[{}]") for gate, text in zip(circuit.gates, texts, strict=True)]
    return "\n".join(lines) + "\n"


def _undefined(names: Iterable[str]) -> list[str]:
    """Return the gates outside the standard library that these need, in an order to define them."""
    needed = set(names)
    for name in reversed(_UNDEFINED):
        needed |= {part[0] for part in GATES[name].decomposition} if name in needed else set()
    return [name for name in _UNDEFINED if name in needed]


def _definition(name: str) -> str:
    kind = GATES[name]
    whole = Gate(name, tuple(range(kind.n_qubits)), angles.w[0] if kind.has_angle else None)
    gates = [whole, *decompose(whole)]
    texts = formula_texts([gate.angle for gate in gates], lambda *_: "theta")
    head, *body = (_line(gate, text, "q{}") for gate, text in zip(gates, texts, strict=True))
    return f"gate {head.removesuffix(';')} {{ {' '.join(body)} }}"


def _line(gate: Gate, angle: str, qubit: str) -> str:
    argument = f"({angle})" if angle else ""
    return f"{gate.name}{argument} {', '.join(map(qubit.format, gate.qubits))};"
