"""Trials with real processes. Each returns what it did, and a list of what went wrong."""
