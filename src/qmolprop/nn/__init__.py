"""Torch encoders and heads, and the training loop."""

from qmolprop.nn.heads import QuantumHead

__all__ = ["QuantumHead"]
