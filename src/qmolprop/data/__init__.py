"""Tables, public data sets, curation and splits."""
