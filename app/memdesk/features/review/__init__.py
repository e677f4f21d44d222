"""Review: finding what is wrong with memory, and fixing it."""
