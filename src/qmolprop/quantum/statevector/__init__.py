"""Exact simulation of a circuit's state vector."""
