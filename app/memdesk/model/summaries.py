"""A session's summary, the facts proposed from it, and the model that may write them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from memdesk.model.records import Record

# So many messages at the start and at the end of a session stay as they are.
PIN_COUNT, RECENT_COUNT = 2, 5


@dataclass(frozen=True)
class Summary:
    """A session's middle, and the text that would replace it."""

    middle: Sequence[Record]
    earlier: Sequence[Record]  # summaries that it carries on from
    kept: int
    text: str
    method: str

    def as_json(self) -> dict[str, Any]:
        return {"text": self.text, "method": self.method, "replaces": [record.id for record in self.middle]}


class Proposal(NamedTuple):
    text: str
    source: str  # who said it, or the model's name


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. Without a URL there is none."""

    url: str = ""
    model: str = ""
    timeout: float = 120
