"""The right-hand pane: one view for each shape of memory."""
