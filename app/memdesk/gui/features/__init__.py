"""Each feature's dialogs, panes and actions."""
