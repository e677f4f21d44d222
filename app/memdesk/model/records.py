"""Records and the collections that group them."""

from __future__ import annotations

import enum
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from memdesk.model.origins import Link
from memdesk.model.values import FieldPath, Fields, canonical, finite


class Kind(enum.StrEnum):
    MESSAGE = "message"
    NOTE = "note"
    DISCOVERY = "discovery"
    INSIGHT = "insight"
    FACT = "fact"
    ENTRY = "entry"
    EPISODE = "episode"
    STRATEGY = "strategy"
    PROFILE = "profile"
    DOCUMENT = "document"
    CONTEXT = "context"


class Part(enum.StrEnum):
    """What a record is within its collection, where that changes how it is shown."""

    PLAIN = ""
    CALL = "call"
    RESULT = "result"
    REASONING = "reasoning"
    SUMMARY = "summary"
    OTHER = "other"
    READING = "reading"  # no record of a store: what an agent's tool asked of it, for the activity
    WHOLE = "whole"  # a text file's entire text, for editing it as one
    STRUCTURE = "structure"  # a heading, a rule or the front matter of a text: in the history, but not in the index


class Shape(enum.StrEnum):
    """How a collection is read."""

    CONVERSATION = "conversation"
    TEXT = "text"
    RECORDS = "records"


class TimeSource(enum.StrEnum):
    """Where a record's time comes from."""

    OWN = "own"
    FRONT_MATTER = "front matter"
    ARRIVAL = "arrival"

    @property
    def explained(self) -> str:
        return {
            TimeSource.OWN: "its own",
            TimeSource.FRONT_MATTER: "from the front matter",
            TimeSource.ARRIVAL: "when Memdesk saw it arrive",
        }[self]


class InferredTime(NamedTuple):
    time: datetime
    source: TimeSource


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One message, list item, discovery, fact or entry, as it was when read."""

    id: str
    kind: Kind
    format: str
    store: str
    collection: str
    title: str = ""
    text: str = ""
    time: datetime | None = None
    user: str | None = None
    role: str | None = None
    fields: Fields = field(default_factory=dict)
    # The user's own, kept by Memdesk and never in the store. An earlier version of a record has today's too.
    tags: tuple[str, ...] = field(default=(), compare=False)
    comment: str = field(default="", compare=False)
    score: float | None = field(default=None, compare=False)  # in a loose search, one by meaning, or an origin
    notice: str = field(default="", repr=False)  # what a reader should know, such as "the agent skips this"

    # The attributes below are not part of the public interface.
    key: str = field(default="", repr=False)  # where its format finds it in the store
    position: int = field(default=0, repr=False)  # order in the collection, where order means something
    keywords: str = field(default="", repr=False)  # searched along with the title and the text
    part: Part = field(default=Part.PLAIN, repr=False)
    call: str = field(default="", repr=False)  # the ids that tie tool calls to their results, one a line
    extra: Fields = field(default_factory=dict, repr=False, compare=False)  # what its format needs to put it back
    identity: str = field(default="", repr=False, compare=False)  # with the store and collection, it gives the id
    inferred: InferredTime | None = field(default=None, repr=False, compare=False)  # for want of a time of its own
    link: Link | None = field(default=None, repr=False, compare=False)  # in a list of origins, or of what came from one

    def as_json(self) -> dict[str, Any]:
        """The record as `--json` prints it."""
        return {
            "id": self.id,
            "kind": str(self.kind),
            "format": self.format,
            "store": self.store,
            "collection": self.collection,
            "title": self.title,
            "text": self.text,
            "time": self.time.isoformat() if self.time else None,
            "user": self.user,
            "role": self.role,
            "fields": finite(self.fields),
            "tags": list(self.tags),
            "comment": self.comment,
            "time_source": self.time_source and str(self.time_source),
            **({"notice": self.notice} if self.notice else {}),
            **({} if self.score is None else {"score": self.score}),
            **({} if self.link is None else self.link.as_json()),
        }

    @property
    def is_evidence(self) -> bool:
        """Whether it only reports what a tool found. No agent is given it, and nothing in it is to be fixed."""
        return MADE_BY in self.extra

    @property
    def certain(self) -> bool | None:
        """For an origin: whether the data says so, or it is only a match. None for any other record."""
        return self.link.certain if self.link else None

    @property
    def time_source(self) -> TimeSource | None:
        if self.time is None:
            return None
        return self.inferred.source if self.inferred else TimeSource.OWN

    @property
    def known_time(self) -> datetime | None:
        return self.inferred.time if self.inferred else self.time

    def dated(self) -> Record:
        """The record as users get it, with an inferred time as its `time`. Syncing goes by its own time alone."""
        return replace(self, time=self.inferred.time) if self.inferred else self

    @property
    def content(self) -> str:
        """A digest of what the record says, whatever its id or place."""
        return digest(self.collection, canonical(self.fields))

    @property
    def label(self) -> str:
        """A few words that name the record in a sentence."""
        return self.label_within(48)

    def label_within(self, length: int) -> str:
        named = self.title and (self.part in (Part.WHOLE, Part.READING) or self.kind not in _NAMED_BY_TEXT)
        return clip(self.title if named else self.text or self.title or self.kind, length)


_NAMED_BY_TEXT = (Kind.MESSAGE, Kind.NOTE, Kind.INSIGHT, Kind.CONTEXT, Kind.FACT)


@dataclass(frozen=True, slots=True)
class Collection:
    """A group of records in a store: one session, one file, one cache."""

    name: str
    kind: Kind
    title: str
    shape: Shape = Shape.RECORDS
    user: str | None = None
    time: datetime | None = None  # for one whose records have none


@dataclass(frozen=True, slots=True)
class FormField:
    """One editable value of a record."""

    path: FieldPath
    label: str
    value: Any
    prose: bool = False

    @property
    def input(self) -> str:
        """Its name in a draft."""
        return canonical(list(self.path))


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


@lru_cache(4096)
def collection_id(store: str, collection: str) -> str:
    return "c" + digest(store, collection)


def moved_to(record: Record, store: str) -> Record:
    """The record in a store that has moved. If what its id is made from is not known, it keeps the id."""
    if is_collection_id(record.id):
        return replace(record, id=collection_id(store, record.collection), store=store)
    # Data version 1 did not keep the identity, which in many formats is the key.
    identity = record.identity or record.key
    is_known = digest(record.store, record.collection, identity) == record.id
    return replace(record, id=digest(store, record.collection, identity) if is_known else record.id, store=store)


def is_collection_id(identifier: str) -> bool:
    return len(identifier) == 17


def is_made_up_key(key: str) -> bool:
    """Whether a key is a UUID or a hash, which tells a reader nothing."""
    return re.fullmatch(r"[0-9a-fA-F-]{16,}", key) is not None


def content_keys(contents: Sequence[str]) -> list[str]:
    """Keys made from content, for records that have no key and whose place can move.

    Each counts its twins, so that once a twin comes or goes an old id names nothing, never a neighbour.
    """
    totals = Counter(contents)
    seen: Counter[str] = Counter()
    keys = []
    for content in contents:
        seen[content] += 1
        keys.append(f"{content}\0{seen[content]}/{totals[content]}")
    return keys


def clip(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text[: length * 8].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


# In the `extra` of a record that is kept with a conversation, but is no turn of it and never summarised.
NO_TURN = "no_turn"

# In a record's `extra`: the vector of its text, as its format needs it to put that back.
VECTOR = "vector"
# The tag of a record that never expires.
PINNED = "pinned"
# In `extra`, this marks a record that shows only until its store repeats it. Nothing is lost when it goes.
STAND_IN = "stand_in"
# In `extra`, the collection and identity of each tool result in the same store that gave the record's values.
MADE_BY = "made_by"
