"""What the window shows, put together in a worker process."""
