"""A record with what it stands under: its owner, its file, its headings or its key."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import PurePath

from memdesk.formats.markdown.nesting import context_in
from memdesk.frameworks.all import registry
from memdesk.frameworks.audiences import AGENT_WORDS, Audience, audience_of, owner_of
from memdesk.index.english import STOP_WORDS, stem
from memdesk.model.records import Kind, Record, is_made_up_key

# Headings, keys and file names made of these words sort notes, and do not say what a note is about.
_GENERIC = frozenset(
    map(
        stem,
        """about added additional agent agents background common context convention current data detail
        discovery entry fact feedback finding general guideline important index info information insight
        instruction item key knowledge learned lesson list local md memo memory misc new note observation old other
        inventory pattern personal preference profile project property recent record reference research result rule
        section summary thing topic update user value""".split()  # noqa: SIM905
        + AGENT_WORDS,
    )
)
_WORD = re.compile(r"[^\W_]+")
_MERE_LABEL = re.compile(r"[a-zA-Z]{1,2}\d*|\d+")  # a key such as "b", "n2" or "17"
_OPENING = 120  # a text names its subject within so many characters
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True, eq=False)
class InContext:
    record: Record
    text: str  # without what its framework adds to each record
    owner: str
    audience: Audience | None
    above: tuple[str, ...]  # its key, or its headings and the lines that it is listed under
    topic: frozenset[str]  # the stems in `above` and in the file's name that say what it is about

    @property
    def is_markdown(self) -> bool:
        return is_markdown(self.record)

    @property
    def age_order(self) -> tuple[datetime, int]:
        """Oldest first. Where times do not tell, agents add at the end."""
        return self.record.known_time or _LONG_AGO, self.record.position

    def is_given_with(self, other: InContext) -> bool:
        """Whether one agent is given both, as part of the same memory."""
        first, second = self.record, other.record
        if self.owner != other.owner:
            return False
        if first.store == second.store:
            return bool(self.owner) or first.collection == second.collection
        return bool(self.audience and other.audience and self.audience.overlaps(other.audience))

    def may_share_a_subject_with(self, other: InContext) -> bool:
        """Whether a name means the same in both. It does not for two owners, two projects or two entities."""
        if self.owner and other.owner:
            return self.owner == other.owner
        in_one_store = self.record.store == other.record.store
        return self.is_given_with(other) or not (in_one_store or (self.audience and other.audience))

    def is_about_something_else(self, other: InContext) -> bool:
        """Whether each stands under a topic that the other lacks, as under "Staging" and "Production"."""
        if self.topic <= other.topic or other.topic <= self.topic:
            return False
        is_named_by_other = self.topic - other.topic <= _stems(other.text[:_OPENING])
        return not (is_named_by_other or other.topic - self.topic <= _stems(self.text[:_OPENING]))


def is_markdown(record: Record) -> bool:
    """Whether it is an item or a paragraph of a Markdown file. Each notes its list marker, which may be empty."""
    return "marker" in record.extra


def in_context(record: Record) -> InContext:
    store_format = registry.get(record.format)
    text = store_format.bare_text(record) if store_format else record.text
    audience, above = audience_of(record.store, record.format), _above(record)
    file_name = PurePath(record.store).stem if audience else ""
    topic = _topic(file_name, *above) | (_short_names(*above) if is_markdown(record) else frozenset())
    return InContext(record, text, owner_of(record), audience, above, topic)


def _above(record: Record) -> tuple[str, ...]:
    if listed := context_in(record.extra):
        return (*(heading for _, heading in listed.section), listed.intro, *listed.parents)
    if record.kind is Kind.FACT:
        return (record.extra.get("subject", ""),)
    return () if is_made_up_key(record.title) else (record.title,)


@lru_cache(8192)
def _topic(*names: str) -> frozenset[str]:
    found: set[str] = set()
    for name in names:
        words = _stems(name) - _GENERIC
        if not all(map(_MERE_LABEL.fullmatch, words)):  # the number counts in "sample 4", and not in "fact 4"
            found |= words
    return frozenset(found)


@lru_cache(8192)
def _short_names(*headings: str) -> frozenset[str]:
    """Nobody makes up a heading as a program does a key, so "Li", "Will", "EU" or "User 2" names something."""
    names = (_WORD.findall(heading.lower()) for heading in headings if not _topic(heading))
    short = (words for words in names if len(words) == 1 or (len(words) == 2 and not words[0].isdigit()))
    return (
        frozenset(stem(words[-1]) for words in short if len(words) == 1 or _MERE_LABEL.fullmatch(words[-1])) - _GENERIC
    )


def _stems(text: str) -> set[str]:
    return {stem(word) for word in _WORD.findall(text[:2000].lower()) if word not in STOP_WORDS or len(word) == 1}
