"""Removing a text for good."""
