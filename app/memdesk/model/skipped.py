"""What a scan took for memory and did not read."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any


class Remedy(enum.StrEnum):
    ADD = "add"  # a format reads it once it is added by name
    MAP = "map"  # the user has to say which field is which
    NONE = "none"  # adding it would fail


@dataclass(frozen=True, slots=True)
class Skipped:
    location: str
    reason: str  # continues a sentence that starts with its name
    remedy: Remedy
    format: str | None = None  # to name when adding it, if its name and content do not tell
    source: str = ""

    def as_json(self) -> dict[str, Any]:
        return {
            "path": self.location,
            "reason": self.reason,
            "remedy": str(self.remedy),
            "format": self.format,
            "source": self.source,
        }
