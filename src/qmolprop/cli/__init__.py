"""Parse options, call one function, print. Commands import their work when they run."""
