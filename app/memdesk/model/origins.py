"""How a record is tied to what it came from."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple


class Basis(enum.StrEnum):
    """How an origin is known."""

    REMEMBERED = "remembered"  # the user saved the message with Remember, or accepted a proposal from it
    COPIED = "copied"  # the user copied or moved the record
    CALL = "call"  # a tool call saved the record's text
    RESULT = "result"  # its store says that a tool's result gave the record's values
    CONVERSATION = "conversation"  # the conversation is on record, and the message is the best match in it
    MATCH = "match"  # the two only share words

    @property
    def explained(self) -> str:
        return _EXPLAINED[self]


_EXPLAINED = {
    Basis.REMEMBERED: "remembered by you",
    Basis.COPIED: "copied by you",
    Basis.CALL: "saved by this call",
    Basis.RESULT: "found by this tool",
    Basis.CONVERSATION: "saved from this session",
    Basis.MATCH: "match",
}


class Link(NamedTuple):
    basis: Basis
    shared_words: tuple[str, ...] = ()  # as the record that has this link spells them

    @property
    def certain(self) -> bool:
        return self.basis is not Basis.MATCH

    def as_json(self) -> dict[str, Any]:
        return {"certain": self.certain, "basis": str(self.basis), "shared_words": list(self.shared_words)}
