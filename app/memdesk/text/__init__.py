"""Reading and changing prose, numbers and secrets. It touches no store."""
