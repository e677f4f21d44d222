"""Finding stores, watching them and keeping the index true."""
