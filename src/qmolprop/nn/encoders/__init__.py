"""Networks that turn a molecular graph into vectors."""
