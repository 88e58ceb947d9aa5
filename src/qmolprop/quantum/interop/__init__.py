"""Circuits in the terms of Qiskit, OpenQASM and PennyLane."""
