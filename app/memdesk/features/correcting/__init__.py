"""Correcting a value or a text in all the places that hold it."""
