"""SQLite, PostgreSQL and Redis."""
