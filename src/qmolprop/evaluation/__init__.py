"""Comparison over folds, metrics, paired tests, figures and reports."""
