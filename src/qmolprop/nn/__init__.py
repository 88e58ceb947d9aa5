"""Torch encoders and heads, and the training loop."""

from qmolprop.nn.heads import QuantumHead
from qmolprop.nn.layers import QuantumLayer

__all__ = ["QuantumHead", "QuantumLayer"]
