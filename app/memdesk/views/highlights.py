"""The query language, for marking hits in what the window shows."""

from memdesk.index.query import Query, parse_query, phrase_query

__all__ = ["Query", "parse_query", "phrase_query"]
