"""Research insights, computed from a folder's memory."""
