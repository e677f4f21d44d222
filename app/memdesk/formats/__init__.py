"""One module or folder per framework: detect, read and apply edits."""
