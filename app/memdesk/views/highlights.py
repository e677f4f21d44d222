"""What marks hits in the window."""

from memdesk.index.query import Query, phrase_query

__all__ = ["Query", "phrase_query"]
