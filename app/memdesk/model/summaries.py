"""A session's summary, the facts proposed from it, and the model that may write them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from memdesk.model.counts import counted
from memdesk.model.records import Record, digest
from memdesk.model.stores import short_name

# So many messages at the start and at the end of a session stay as they are.
PIN_COUNT, RECENT_COUNT = 2, 5
PROPOSAL_PREFIX = "proposal-"  # of the key of a queued one


@dataclass(frozen=True)
class Summary:
    """A session's middle, and the text that would replace it."""

    middle: Sequence[Record]
    earlier: Sequence[Record]  # summaries that it carries on from
    kept: int
    text: str
    method: str
    notes: tuple[str, ...] = ()  # what the reader should know of its limits

    def as_json(self) -> dict[str, Any]:
        replaces = [record.id for record in self.middle]
        return {"text": self.text, "method": self.method, "replaces": replaces, "notes": list(self.notes)}


class Proposal(NamedTuple):
    text: str
    source: str  # how it was found: in whose words, or by which model
    store: str
    collection: str
    message: str | None  # the id of the message that it comes from; None if a model did not say
    quote: str  # that message, or the part of it around the fact

    @property
    def comment(self) -> str:
        """Where it comes from. It quotes nothing, since the message might later have to be forgotten."""
        message = f"message {self.message} of " if self.message else ""
        return f"From {message}“{self.collection}” in {short_name(self.store)}; {self.source}"


class QueuedProposal(NamedTuple):
    """A proposal that a schedule has made. It waits until the user accepts or skips it."""

    key: str
    text: str
    source: str
    store: str
    collection: str
    message: str | None
    quote: str
    user: str | None

    @classmethod
    def of(cls, proposal: Proposal, user: str | None) -> QueuedProposal:
        """The same words of the same user get the same key, in whichever session they are said."""
        return cls(PROPOSAL_PREFIX + digest(proposal.text.casefold().rstrip(".!。"), user or ""), *proposal, user)

    @property
    def proposal(self) -> Proposal:
        return Proposal(self.text, self.source, self.store, self.collection, self.message, self.quote)


class Proposals(NamedTuple):
    found: list[Proposal]
    notes: tuple[str, ...]  # what is left out, and why


def left_out(count: int, noun: str, why: str) -> tuple[str, ...]:
    """A note, unless nothing is left out."""
    return (f"Left out: {counted(count, noun)} {why}.",) if count else ()


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. Without a URL there is none."""

    url: str = ""
    model: str = ""
    timeout: float = 120
