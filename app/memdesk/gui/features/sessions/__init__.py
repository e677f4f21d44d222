"""Summaries and proposed facts in the window."""
