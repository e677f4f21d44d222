"""Summaries of a session, and facts proposed from it."""
