"""Regressors built on torch networks."""
