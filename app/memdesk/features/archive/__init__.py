"""Exporting records, and packing stores into bundles."""
