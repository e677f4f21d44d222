"""pydantic-deep: notebooks, command-line sessions and checkpoints."""
