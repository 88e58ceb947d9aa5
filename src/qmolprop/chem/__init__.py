"""Molecules and their bonds, as features and graphs."""
