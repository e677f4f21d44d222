"""The main window and its menus. It names no feature."""
