"""The search index and the query language. Disposable."""
