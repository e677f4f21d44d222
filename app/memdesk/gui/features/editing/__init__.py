"""Adding, renaming and deleting in the window."""
