"""Users' files in and out, streaming, and the one row pipeline."""
