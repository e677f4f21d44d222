"""The one path by which a store is changed."""
