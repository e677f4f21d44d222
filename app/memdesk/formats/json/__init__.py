"""For stores in a JSON file, or in JSON lines."""
