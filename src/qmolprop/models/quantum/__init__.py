"""Regressors built on circuits."""
