"""Stores that are read by a user's mapping: any JSON, JSON lines, CSV or SQLite file."""
