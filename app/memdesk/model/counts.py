"""A number with its noun."""

from __future__ import annotations

import re


def counted(count: int, noun: str) -> str:
    plural = re.sub("(?<![aeou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else plural}"
