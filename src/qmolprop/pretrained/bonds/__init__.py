"""The shipped bond model and its levels of theory."""
