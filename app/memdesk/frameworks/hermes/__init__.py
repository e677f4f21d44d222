"""Hermes Agent: two small files of entries, and a database of sessions."""
