"""Reading and replacing files that an agent may write at any moment."""
