"""What Memdesk can do, each operation written once: the window, the commands and Library all call these."""
