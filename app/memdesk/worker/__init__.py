"""The processes that do the window's work."""
