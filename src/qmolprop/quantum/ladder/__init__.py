"""Shallow nearest-neighbour circuits at any width, by a sweep along the wires."""
