"""`qmolprop screen`."""
