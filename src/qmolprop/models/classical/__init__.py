"""Regressors with no circuit and no network."""
