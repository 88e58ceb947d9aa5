"""The changes to an OpenQASM 3 program's syntax tree that Qiskit's converter needs."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from openqasm3 import ast, dumps, parse, visitor
from qiskit_qasm3_import import convert

from qmolprop.errors import InputError
from qmolprop.quantum.angles import ARITHMETIC, FUNCTIONS, Value, as_value
from qmolprop.quantum.interop.qiskit import input_symbols

_CONSTANTS = {"pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau, "euler": math.e}


def read_version_3(text: str, features: Any) -> tuple[Any, dict[str, Value]]:
    """Return a `QuantumCircuit`, and what each of its parameters stands for."""
    program = parse(text)
    _Refuser().visit(program)
    inputs = [line for line in program.statements if isinstance(line, ast.IODeclaration)]
    names = [each.identifier.name for each in inputs if each.io_identifier == ast.IOKeyword.input]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))
    symbols: dict[str, Value] = {**input_symbols(names, features)}

    def readable(node: Any) -> Any:
        """Qiskit reads no function or power, so an angle that has one becomes a new input."""
        if not _has_function(node):
            return node
        identifier = ast.Identifier(f"qmolprop_formula_{len(symbols)}")
        symbols[identifier.name] = as_value(_value(node, _CONSTANTS | symbols))
        added.append(ast.IODeclaration(ast.IOKeyword.input, ast.FloatType(None), identifier))
        return identifier

    added: list[Any] = []
    for line in program.statements:
        if isinstance(line, ast.QuantumGateDefinition):
            _rename_arguments(line)
        elif isinstance(line, ast.QuantumGate):
            line.arguments = list(map(readable, line.arguments))
        elif isinstance(line, ast.QuantumPhase):
            line.argument = readable(line.argument)
    program.statements[:0] = added
    return convert(program), symbols


class _Refuser(visitor.QASMVisitor):
    def visit_BinaryExpression(self, node: Any) -> None:
        self.generic_visit(node)
        if node.op.name == "/" and _is_integer(node) and _value(node, {}) % 1:
            raise InputError(f"{dumps(node)} is a division of whole numbers: add a decimal point")

    def visit_ForInLoop(self, _: Any) -> None:
        raise InputError("a 'for' loop cannot be imported: write its gates out")


def _is_integer(node: Any) -> bool:
    if isinstance(node, ast.BinaryExpression):
        return _is_integer(node.lhs) and _is_integer(node.rhs)
    if isinstance(node, ast.UnaryExpression):
        return _is_integer(node.expression)
    return isinstance(node, ast.IntegerLiteral)


class _Renamer(visitor.QASMVisitor):
    def visit_Identifier(self, node: Any, names: dict[str, str]) -> None:
        node.name = names.get(node.name, node.name)


def _rename_arguments(definition: Any) -> None:
    """Qiskit binds a defined gate's arguments in the order of their names."""
    names = {each.name: f"argument{n:06}" for n, each in enumerate(definition.arguments)}
    formulas: list[Any] = list(definition.arguments)
    for line in definition.body:
        formulas += [line.argument] if isinstance(line, ast.QuantumPhase) else []
        formulas += getattr(line, "arguments", [])
    for formula in formulas if names else ():
        _Renamer().visit(formula, names)


def _has_function(node: Any) -> bool:
    if isinstance(node, ast.BinaryExpression):
        return node.op.name == "**" or _has_function(node.lhs) or _has_function(node.rhs)
    if isinstance(node, ast.UnaryExpression):
        return _has_function(node.expression)
    return isinstance(node, ast.FunctionCall)


def _value(node: Any, known: Mapping[str, Value]) -> Any:
    match node:
        case ast.FloatLiteral() | ast.IntegerLiteral():
            return float(node.value)
        case ast.Identifier() if node.name in known:
            return known[node.name]
        case ast.UnaryExpression() if node.op.name == "-":
            return -_value(node.expression, known)
        case ast.BinaryExpression() if node.op.name in ARITHMETIC:
            return ARITHMETIC[node.op.name](_value(node.lhs, known), _value(node.rhs, known))
        case ast.FunctionCall(arguments=[argument]) if node.name.name in (*FUNCTIONS, "sqrt"):
            return getattr(np, node.name.name)(_value(argument, known))
    raise InputError(f"an angle cannot hold {dumps(node)}")
