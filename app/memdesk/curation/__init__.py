"""Upkeep computed from records: insights, summaries and proposed facts. It touches no store."""

from __future__ import annotations
