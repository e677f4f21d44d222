"""The door through which the window and the commands reach everything else."""
