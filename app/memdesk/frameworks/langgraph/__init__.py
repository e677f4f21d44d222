"""LangGraph: its long-term store, and the threads that its checkpointers save."""
