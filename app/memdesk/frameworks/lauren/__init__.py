"""lauren-ai: conversations, user facts and documents, in one SQLite file or several."""
