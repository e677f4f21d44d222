"""Starting the program, and getting a window on screen quickly."""
