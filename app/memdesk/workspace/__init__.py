"""Memdesk's own data, opened, and the one way to write to a store."""
