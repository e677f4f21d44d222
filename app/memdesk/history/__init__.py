"""The database of sources, changes, earlier versions and unsaved text. Unlike the index, it cannot be rebuilt."""
