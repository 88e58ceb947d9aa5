"""Public data sets, their curation, and splits."""
