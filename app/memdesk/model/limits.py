"""What a store may hold at most. Far above real use, and there so that a runaway file cannot exhaust the memory."""

from __future__ import annotations

from typing import Any

from memdesk.model.errors import StoreError

LARGEST_FILE = 512 << 20
LARGEST_MARKDOWN = 64 << 20
LONGEST_LINE = 64 << 20  # of JSON lines, and for one value of a database
MOST_LINES = 5_000_000  # of JSON lines or Markdown, where even a blank one takes memory
DEEPEST_NESTING = 200
NO_LIMIT = 2**62  # SQLite takes no larger limit


def too_large(limit: int, what: str) -> str:
    return f"{what} over {limit >> 20} MB, the most that Memdesk reads"


def check_line_count(location: str, count: int) -> None:
    if count > MOST_LINES:
        raise StoreError(location, f"has over {MOST_LINES:,} lines, the most that Memdesk reads")


def check_lines(location: str, data: bytes) -> None:
    """Refuse a file with too many lines, before it is split into lines. Raises StoreError."""
    if len(data) > MOST_LINES:
        check_line_count(location, max(data.count(b"\n"), data.count(b"\r")))


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST_NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in inner for item in items if isinstance(item, dict | list)]):
            return False
    return True
