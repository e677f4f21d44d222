"""For stores in Markdown."""
