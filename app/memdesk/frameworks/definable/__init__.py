"""Definable: session entries in SQLite or in JSON lines."""
