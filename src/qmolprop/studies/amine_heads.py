"""The amine paper's open question: do other gates, entanglement or a grown ansatz help?"""

from dataclasses import dataclass
from typing import Any, Self

import torch
from numpy.typing import NDArray

from qmolprop.models.neural.hybrid import Hybrid
from qmolprop.models.quantum.adaptive import AdaptiveVQR
from qmolprop.models.quantum.variational import VQR
from qmolprop.nn.heads import encoding_angles
from qmolprop.quantum import Circuit, w
from qmolprop.quantum.library import (
    angle_encoding,
    efficient_su2,
    entangled_pairs,
    ladder,
    strongly_entangling_layers,
)

N_QUBITS, _DEPTH = 4, 3
_GROWN_GATES, _EVALUATIONS_PER_GATE = 12, 25


def _with_controlled_rotations() -> Circuit:
    layer: list[tuple] = [("ry", qubit) for qubit in range(N_QUBITS)]
    layer += [("crx", pair) for pair in entangled_pairs(N_QUBITS, "linear")]
    return Circuit(N_QUBITS, [(*gate, w[index]) for index, gate in enumerate(layer * _DEPTH)])


_ANSATZES = {
    "ring": ladder(N_QUBITS, _DEPTH, "ring"),
    "all pairs": ladder(N_QUBITS, _DEPTH, "full"),
    "controlled rotations": _with_controlled_rotations(),
    "EfficientSU2": efficient_su2(N_QUBITS, _DEPTH),
    "strongly entangling": strongly_entangling_layers(N_QUBITS, _DEPTH),
}
# A design's name, and the settings in which its hybrid differs from the paper's.
DESIGNS: dict[str, dict[str, Any]] = {
    **{name: {"circuit": angle_encoding(N_QUBITS) + ansatz} for name, ansatz in _ANSATZES.items()},
    "near-zero start": {"initial_weights": "near-zero"},
    "refitted": {},
    "grown": {},
}
METHOD = (
    f"Each is a fine-tuned head of {N_QUBITS} qubits and {_DEPTH} layers, with the same encoding, "
    "pretraining and epochs. The grown one starts from the fitted ladder, and appends up to "
    f"{_GROWN_GATES} gates by the largest gradient. The refitted one gets the same further "
    "training and no gates."
)


@dataclass
class ContinuedHead:
    """A fitted hybrid whose circuit trains on, as a VQR on the angles that the encoder gives it."""

    hybrid: Hybrid
    grows: bool

    def fit(self, X: Any, y: NDArray) -> Self:
        """Train the circuit. The encoder and the projection stay as they are."""
        head = self._projected.head
        start: dict[str, Any] = {
            "circuit": head.circuit,
            "initial_weights": head.weight.flatten().tolist(),
            "scale_features": False,
        }
        self._circuit = (
            AdaptiveVQR(max_gates=_GROWN_GATES, max_iter=_EVALUATIONS_PER_GATE, **start)
            if self.grows
            else VQR(max_iter=(1 + _GROWN_GATES) * _EVALUATIONS_PER_GATE, **start)
        ).fit(self._angles(X), y)
        return self

    def predict(self, X: Any) -> NDArray:
        """Return one value a row."""
        return self._circuit.predict(self._angles(X))

    @property
    def _projected(self) -> Any:
        return self.hybrid.network_.head

    @torch.no_grad()
    def _angles(self, X: Any) -> NDArray:
        inputs = self._projected.projection(torch.tensor(self.hybrid.embed(X)))
        return encoding_angles(inputs).double().numpy()
