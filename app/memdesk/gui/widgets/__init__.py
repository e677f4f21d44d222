"""Building blocks that ask no worker."""
