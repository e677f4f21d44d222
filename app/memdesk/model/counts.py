"""A number with its noun, and a long list in few words."""

from __future__ import annotations

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    plural = re.sub("(?<![aeou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def first_few(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 12 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
