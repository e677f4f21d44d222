"""What upkeep finds and proposes, as plain data."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memdesk.model.records import Record, digest

# A link in generated text is this and a handle, which the history resolves to records.
LINK = "memdesk:"


@dataclass(frozen=True)
class Statement:
    """One finding, with the records that it rests on."""

    text: str
    records: tuple[str, ...]

    @property
    def handle(self) -> str:
        return digest(*self.records)[:10]

    def as_json(self) -> dict[str, Any]:
        return {"text": self.text, "count": len(self.records), "records": list(self.records)}


@dataclass(frozen=True)
class Section:
    title: str
    statements: Sequence[Statement]
    lack: str  # what to say if there are none


@dataclass(frozen=True)
class Insights:
    folder: str
    user: str
    basis: str  # what they were computed from
    sections: Sequence[Section]
    # For the charts, each named by its `text`.
    topics: Sequence[Statement]
    activity: Sequence[Statement]
    constraints: Sequence[Statement]  # asked for again and again, and not yet saved
    text: str = ""  # as Markdown

    @property
    def is_empty(self) -> bool:
        return not any(section.statements for section in self.sections)

    def as_json(self) -> dict[str, Any]:
        return {
            "user": self.user,
            "basis": self.basis,
            "sections": {s.title: [statement.as_json() for statement in s.statements] for s in self.sections},
            "constraints": [constraint.as_json() for constraint in self.constraints],
            "text": self.text,
        }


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


class Expired(NamedTuple):
    record: Record
    last_used: datetime


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. Without a URL there is none."""

    url: str = ""
    model: str = ""
    timeout: float = 120


def without_links(text: str) -> str:
    """For where they cannot be followed."""
    return re.sub(rf" \(\[records\]\({LINK}\w+\)\)", "", text) if LINK in text else text
