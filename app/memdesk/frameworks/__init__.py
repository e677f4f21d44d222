"""One file or folder for each framework whose memory Memdesk reads."""
