"""Regressors built on other regressors."""
