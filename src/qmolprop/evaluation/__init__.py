"""Folds, metrics and paired verdicts."""
