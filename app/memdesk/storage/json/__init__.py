"""Changing JSON while all that is untouched keeps its bytes."""
