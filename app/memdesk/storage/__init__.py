"""Careful I/O on files and databases that other programs own."""
