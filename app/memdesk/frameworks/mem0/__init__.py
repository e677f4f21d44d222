"""mem0, whose memories lie in a vector store and whose history lies in a SQLite file of its own."""
