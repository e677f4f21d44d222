"""What a store may hold at most. Far above real use, and there so that a runaway file cannot exhaust the memory."""

from __future__ import annotations

from typing import Any

LARGEST_FILE = 512 << 20
LARGEST_MARKDOWN = 64 << 20
LONGEST_LINE = 64 << 20  # of JSON lines, and for one value of a database
DEEPEST_NESTING = 200


def too_large(limit: int, what: str) -> str:
    return f"{what} over {limit >> 20} MB, the most that Memdesk reads"


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST_NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for items in inner for item in items if isinstance(item, dict | list)]):
            return False
    return True
