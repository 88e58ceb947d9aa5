"""Intervals, domains, and choosing what to label next."""
