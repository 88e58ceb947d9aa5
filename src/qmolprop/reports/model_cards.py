"""What each compared model was: its settings, what it chose, and its circuit."""

from collections import Counter
from typing import Any

import pandas as pd

from qmolprop.evaluation.comparison import Comparison
from qmolprop.models.catalog import Recipe
from qmolprop.models.settings import changed_settings
from qmolprop.quantum import Circuit, entangling_capability, expressibility, gradient_variance
from qmolprop.quantum.devices.active import active_device, using
from qmolprop.reports.report import Report

_MAX_DIAGNOSED_QUBITS, _SAMPLES, _MAX_DRAWN_GATES = 8, 200, 2000
_CIRCUITS = (
    "The circuits of the first fold. Expressibility (lower is more), entanglement (0 to 1) and the "
    f"variance of the gradient of Z on qubit 0 are from {_SAMPLES} draws of all inputs and "
    f"weights, for up to {_MAX_DIAGNOSED_QUBITS} qubits."
)


def add_models(report: Report, comparison: Comparison) -> None:
    """Add the table of settings, the table of circuits, and each entered model's drawing."""
    line_up, fits = comparison.line_up, comparison.fits.groupby("model", sort=False)
    report.heading("Models")
    settings = [
        {
            "model": label,
            "role": line_up.role(label),
            "settings_tried": recipe.n_search_points,
            "changed_settings": _changes(recipe),
            "chosen_in_the_folds": _tally(fits.get_group(label)["chosen"]),
        }
        for label, recipe in line_up.recipes.items()
    ]
    report.table(pd.DataFrame(settings), "Settings that are not listed are at their defaults.")
    circuits = fits["circuit"].first().dropna().to_dict()
    if not circuits:
        return
    rows = [
        {"model": label, **_noise(line_up.recipes[label]), **_resources(circuit)}
        for label, circuit in circuits.items()
    ]
    report.table(pd.DataFrame(rows), _CIRCUITS, latex="circuits.tex")
    for label, circuit in circuits.items():
        if len(circuit.gates) <= _MAX_DRAWN_GATES:
            report.listing(circuit.draw(), f"The circuit of {label}")


def _changes(recipe: Recipe) -> str:
    changes = {
        name: _short(value)
        for part in recipe.parts()
        for name, value in part.get_params(False).items()
        if not hasattr(value, "get_params") and changed_settings(part, [name])
    }
    return ", ".join(f"{name}={value}" for name, value in changes.items())


def _short(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 200 else f"{text[:200]}..."


def _tally(choices: pd.Series) -> str:
    counts = Counter(filter(None, choices))
    return "; ".join(f"{choice} ({count}x)" for choice, count in counts.most_common())


def _noise(recipe: Recipe) -> dict[str, str]:
    part, device = recipe.quantum_part(), active_device()
    own = {"noise": part.noise or "none", "shots": part.shots or "exact"}
    if device is not None:
        own = {
            "noise": device.simulated_noise or "a device's",
            "shots": device.shots or own["shots"],
        }
    return {name: str(value) for name, value in own.items()}


def _resources(circuit: Circuit) -> dict[str, Any]:
    found: dict[str, Any] = {
        "qubits": circuit.n_qubits,
        "weights": circuit.n_weights,
        "gates": len(circuit.gates),
        "entangling_gates": sum(len(gate.qubits) > 1 for gate in circuit.gates),
        "depth": circuit.depth,
    }
    if circuit.n_qubits <= _MAX_DIAGNOSED_QUBITS:
        with using(None):
            found["expressibility"] = round(expressibility(circuit, n_samples=_SAMPLES), 2)
            found["entanglement"] = round(entangling_capability(circuit, n_samples=_SAMPLES), 2)
            if circuit.n_weights:
                (variance,) = gradient_variance(
                    lambda _: circuit, [circuit.n_qubits], n_samples=_SAMPLES
                ).values()
                found["gradient_variance"] = float(f"{variance:.2g}")
    return found
