"""Records, changes and errors, and the pure logic on them. No I/O."""
