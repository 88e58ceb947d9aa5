"""The shipped property model."""
