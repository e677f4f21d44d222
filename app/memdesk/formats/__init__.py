"""The kit that each framework's formats are built from. It names no framework."""
