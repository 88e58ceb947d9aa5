"""Graphs, fingerprints and descriptors: what a model reads."""
