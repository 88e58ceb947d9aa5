"""`python -m qmolprop`."""

from qmolprop.cli.main import run

run()
