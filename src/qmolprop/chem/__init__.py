"""Molecules, their names, their standard forms, and their bonds."""
