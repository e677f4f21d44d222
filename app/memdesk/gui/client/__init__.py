"""What all parts of the window share: the workers, the actions and the unsaved edits."""
