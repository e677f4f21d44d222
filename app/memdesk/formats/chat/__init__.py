"""For stores of messages."""
