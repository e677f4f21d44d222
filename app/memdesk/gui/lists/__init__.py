"""The middle pane: lists and tables."""
