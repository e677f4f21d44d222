"""What was remembered from a message: the records whose first origin it is."""

from __future__ import annotations

from dataclasses import replace

from memdesk.features.origins.calls import saves, writing_of
from memdesk.features.origins.finding import origins_of
from memdesk.features.origins.matching import GOOD_SCORE, can_be_origin, text_of
from memdesk.features.origins.words import shared_words, spellings_in, words_of_claim
from memdesk.index.passages import holders_of, records_numbered
from memdesk.model.origins import Link
from memdesk.model.records import Kind, Record
from memdesk.workspace.workspace import Workspace

_MOST_WORDS, _MOST_READ = 60, 60
# Finding a record's origin takes time, so the likeliest are traced back until so many have led elsewhere.
_MOST_MISSES = 5
_LEAST_SHARE = 0.3


def remembered_from(workspace: Workspace, message: Record) -> list[Record]:
    """Those that are certain come first."""
    said = spellings_in(text_of(message))
    made = workspace.records([each.record for each in workspace.origins.made_from([message.id])])
    found, misses = [], 0
    for record in {record.id: record for record in [*made, *_candidates(workspace, message, said)]}.values():
        origin = next(iter(origins_of(workspace, record, 1).found), None)
        if origin and origin.id == message.id and origin.link and _is_worth_listing(origin, record, said):
            link = Link(origin.link.basis, shared_words(record.text, said))
            found.append(replace(record, score=origin.score, link=link))
        elif (misses := misses + 1) == _MOST_MISSES + len(made):
            break
    return sorted(found, key=lambda record: (not record.certain, -(record.score or 0)))


def _is_worth_listing(origin: Record, record: Record, said: dict[str, str]) -> bool:
    if origin.certain:  # of a session, the first message stands in if none matches; its score is 0
        return bool(origin.score)
    # One word is a large share of a line such as "Key points:", and is shared by chance.
    is_chance = record.kind is Kind.CONTEXT and len(words_of_claim(record).keys() & said.keys()) < 2
    return (origin.score or 0) >= GOOD_SCORE and not is_chance


def _candidates(workspace: Workspace, message: Record, said: dict[str, str]) -> list[Record]:
    if not (said and can_be_origin(message.role, message.part)):
        return []
    longest = {stem: said[stem] for stem in sorted(said, key=len, reverse=True)[:_MOST_WORDS]}
    likeliest = holders_of(workspace.index, longest, None).likeliest[:_MOST_READ]
    records = [
        record.dated()
        for record in records_numbered(workspace.index, likeliest)
        if record.kind is not Kind.INSIGHT and (None in (record.user, message.user) or record.user == message.user)
    ]
    writing = writing_of(message)
    saved = [record for record in records if writing and saves(writing, record, is_nearby=True)]

    def share(record: Record) -> float:
        stems = words_of_claim(record).keys()
        is_named = record.kind is Kind.DISCOVERY and spellings_in(record.title).keys() <= said.keys()
        return len(stems & said.keys()) / max(len(stems), 1) + is_named

    shares = {record.id: share(record) for record in records}
    matched = sorted((r for r in records if shares[r.id] >= _LEAST_SHARE), key=lambda record: -shares[record.id])
    return workspace.tagged.records([*saved, *matched])
