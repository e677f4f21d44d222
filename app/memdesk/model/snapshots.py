"""A named copy of every store."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Snapshot:
    id: str
    name: str
    time: datetime
    stores: int
    left_out: tuple[str, ...] = ()  # why a store is not in it; known only to whoever took it

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "time": self.time.isoformat(), "stores": self.stores}
