"""Adding, changing and deleting records and files."""
