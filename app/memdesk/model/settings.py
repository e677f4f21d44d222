"""The user's settings, as they are now."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from memdesk.model.summaries import Endpoint


@dataclass(frozen=True)
class CurrentSettings:
    keep_mb: float
    never_reapplied: list[str]  # stores
    expiry_days: int
    expire: list[str]  # stores
    weekly_insights: list[tuple[str, str]]  # folder and user
    endpoint: Endpoint
    redacted_words: list[str]
    labels: list[str]
    embedders: dict[str, Endpoint] = field(default_factory=dict)  # by store

    def as_json(self) -> dict[str, Any]:
        return {
            "keep_mb": self.keep_mb,
            "never_reapplied": self.never_reapplied,
            "expiry_days": self.expiry_days,
            "expire": self.expire,
            "weekly_insights": list(map(list, self.weekly_insights)),
            "model": asdict(self.endpoint),
            "labels": self.labels,
            "embedders": {store: {"url": each.url, "model": each.model} for store, each in self.embedders.items()},
        }
