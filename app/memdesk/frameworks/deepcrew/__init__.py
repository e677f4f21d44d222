"""deepcrew: a flat map of strings, with episodes and playbooks as key conventions."""
