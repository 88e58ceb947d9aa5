"""A circuit as text, and as a figure."""

import math
import re
from itertools import islice
from typing import Any

from qmolprop.quantum.angles import Value, formula_steps, formula_texts, sources_of
from qmolprop.quantum.circuit import Circuit
from qmolprop.quantum.gates import Gate

_MAX_STEPS = 9  # a longer formula is shown as f(x)
_ROW_INCHES, _MAX_WIDTH_INCHES, _GAP_INCHES, _LETTER_INCHES = 0.55, 7.0, 0.12, 0.062
_COLOURS = {"x": "#cfe5f7", "w": "#fde3bd", "wx": "#dcefd0", "": "#eeeeee"}


def as_text(circuit: Circuit) -> str:
    """Return one line a qubit."""
    lines = [
        f"q{qubit}:".ljust(len(str(circuit.n_qubits)) + 3) for qubit in range(circuit.n_qubits)
    ]
    for gate in circuit.gates:
        controls, name = _split(gate)
        angle = _angle_text(gate.angle, "{}{}")
        label = "x" if name == "swap" else name.upper() + (f"({angle})" if angle else "")
        marks = dict.fromkeys(gate.qubits, label) | dict.fromkeys(controls, "●")
        span = range(min(gate.qubits), max(gate.qubits) + 1)
        start = max(len(lines[qubit]) for qubit in span) + 1
        for qubit in span:
            lines[qubit] = lines[qubit].ljust(start, "─") + marks.get(qubit, "┼").center(
                len(label), "─"
            )
    return "\n".join(line.ljust(max(map(len, lines)) + 1, "─") for line in lines)


def as_figure(circuit: Circuit) -> Any:
    """Return a figure as wide as a page at most. A longer circuit goes on in further bands.

    Gates are blue if they read features, orange if weights, and green if both.
    """
    from matplotlib.figure import Figure

    bands: list[list[tuple[float, list[Gate]]]] = [[]]
    widths = [0.0]
    for layer in _layers(circuit):
        width = max(map(_width, layer)) + _GAP_INCHES
        if bands[-1] and widths[-1] + width > _MAX_WIDTH_INCHES:
            bands, widths = [*bands, []], [*widths, 0.0]
        bands[-1].append((widths[-1] + (width + _GAP_INCHES) / 2, layer))
        widths[-1] += width
    left, right = -0.45, max(widths) + _GAP_INCHES + 0.25
    band_height = (circuit.n_qubits + 0.5) * _ROW_INCHES
    height = len(bands) * band_height - _ROW_INCHES / 2
    figure = Figure(figsize=(right - left, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(height, 0))
    axes.set_axis_off()
    for number, band in enumerate(bands):
        rows = [number * band_height + (q + 0.5) * _ROW_INCHES for q in range(circuit.n_qubits)]
        end = widths[number] + _GAP_INCHES
        axes.hlines(rows, 0, end, color="black", linewidth=0.8, zorder=1)
        for qubit, y in enumerate(rows):
            axes.text(-0.06, y, f"$q_{{{qubit}}}$", ha="right", va="center", fontsize=10)
            if number < len(bands) - 1:
                axes.text(end + 0.03, y, r"$\cdots$", va="center", fontsize=9)
        for centre, layer in band:
            for gate in layer:
                _draw_gate(axes, gate, centre, rows)
    return figure


def _layers(circuit: Circuit) -> list[list[Gate]]:
    layers: list[list[Gate]] = []
    free = [0] * circuit.n_qubits
    for gate in circuit.gates:
        span = slice(min(gate.qubits), max(gate.qubits) + 1)
        place = max(free[span])
        layers += [[]] if place == len(layers) else []
        layers[place].append(gate)
        free[span] = [place + 1] * len(free[span])
    return layers


def _draw_gate(axes: Any, gate: Gate, x: float, rows: list[float]) -> None:
    from matplotlib.patches import Rectangle

    controls, name = _split(gate)
    ys = [rows[qubit] for qubit in gate.qubits]
    axes.vlines(x, min(ys), max(ys), color="black", linewidth=0.8, zorder=2)
    for qubit, y in zip(gate.qubits, ys, strict=True):
        if qubit in controls or gate.name == "cz":
            axes.plot(x, y, "ko", markersize=5)
        elif name == "swap":
            axes.plot(x, y, "kx", markersize=7)
        elif name == "x" and controls:
            axes.plot(x, y, "ko", markersize=12, markerfacecolor="white", markeredgewidth=0.8)
            axes.plot(x, y, "k+", markersize=12, markeredgewidth=0.8)
        else:
            colour, width = _COLOURS["".join(sorted(sources_of(gate.angle)))], _width(gate)
            style: dict = {"facecolor": colour, "edgecolor": "black", "linewidth": 0.8, "zorder": 3}
            axes.add_patch(Rectangle((x - width / 2, y - 0.2), width, 0.4, **style))
            centred = {"ha": "center", "va": "center", "zorder": 4}
            axes.text(x, y - 0.08 * (gate.angle is not None), _symbol(name), fontsize=10, **centred)
            if gate.angle is not None:
                formula = _angle_text(gate.angle, "{}_{{{}}}").replace("*", r"\,")
                axes.text(x, y + 0.1, f"${formula}$", fontsize=7.5, **centred)


def _split(gate: Gate) -> tuple[tuple[int, ...], str]:
    """Return a gate's controls, and the name of what they control."""
    name = gate.name.lstrip("c")
    return gate.qubits[: len(gate.name) - len(name)], name


def _symbol(name: str) -> str:
    if re.fullmatch("r[xyz]+", name):
        return f"$R_{{{name[1:].upper()}}}$"
    letters = {"id": "I", "sx": r"\sqrt{X}", "iswap": r"i\mathrm{SWAP}", "ecr": r"\mathrm{ECR}"}
    plain = name.removesuffix("dg")
    return f"${letters.get(plain, plain.upper())}" + (r"^\dagger$" if plain != name else "$")


def _width(gate: Gate) -> float:
    name = _split(gate)[1]
    if gate.name in ("cx", "cz", "ccx") or name == "swap":
        return 0.18
    longest = max(len(_angle_text(gate.angle, "{}{}")), 1.5 * len(name))
    return max(0.4, 0.1 + _LETTER_INCHES * longest)


def _angle_text(angle: Value | None, symbol: str) -> str:
    steps = list(islice(formula_steps([angle]), _MAX_STEPS + 1))
    if len(steps) > _MAX_STEPS or any(step.operation == "**" for step in steps):
        return f"f({','.join(sorted(sources_of(angle), reverse=True))})"
    return formula_texts([angle], symbol.format, _number_text)[0]


def _number_text(number: float) -> str:
    for divisor in (1, 2, 4, 8):
        if math.isclose(abs(number) * divisor, math.pi):
            return ("-π" if number < 0 else "π") + ("" if divisor == 1 else f"/{divisor}")
    return f"{number:.3g}"
