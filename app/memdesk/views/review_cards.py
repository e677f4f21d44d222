"""A finding's records, with what differs between them marked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate

from memdesk.frameworks.all import registry
from memdesk.model.changes import Step
from memdesk.model.hidden import visible
from memdesk.model.merging import hunks
from memdesk.model.records import Kind, Record, clip, is_made_up_key
from memdesk.model.review import Check, Finding
from memdesk.model.store_names import StoreNames
from memdesk.model.values import printable, shown
from memdesk.text.diffs import Spans
from memdesk.text.quantities import quantities_in
from memdesk.views.review_pages import Card, Marked
from memdesk.views.rows import framework_of_record
from memdesk.workspace.planning import with_secrets_masked
from memdesk.workspace.plans import PlanLine

_LONGEST_TEXT = 20_000
# Of a longer list of records, each card has only the fields that matter, so that several are in view.
_MOST_SHOWN_WHOLE, _FIRST_FIELDS = 3, 4
_DAY = 86_400
# A hidden character's mark, a number, one character of a script without spaces, a word, or any other character.
_TOKEN = re.compile(r"⟦[^⟧]*⟧|[-−]?\d+(?:[.,]\d+)*(?![^\W\d])|[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\w+|\W")
_HIDDEN_OR_MASKED = re.compile(r"⟦[^⟧]*⟧|•{8}")
_PART_OF_QUANTITY = re.compile(r"\.(?:value|unit)$")
# If more of a text than this differs, marking it all tells nothing.
_MOST_MARKED_SHARE = 0.7


def without_secrets(record: Record) -> Record:
    return with_secrets_masked(PlanLine(Step(record, record), "")).record


def cards_of(finding: Finding, records: Sequence[Record], names: StoreNames) -> list[Card]:
    """Each is compared with the suggested record, and that one with the first that differs from it."""
    masked = [without_secrets(record) for record in records]
    texts, fields = list(map(_text_of, masked)), list(map(_fields_of, masked))
    usual = next((texts[n] for n, record in enumerate(records) if record.id == finding.suggested), None)
    usual = next(iter(texts), "") if usual is None else usual
    unusual = next((text for text in texts if text != usual), usual)
    cards = []
    for record, safe, text, own_fields in zip(records, masked, texts, fields, strict=True):
        other = (unusual if text == usual else usual) if finding.keeps_one else None
        is_plain_text = safe is record and record.kind is not Kind.DISCOVERY
        lines = _marked_fields(own_fields, [each for each in fields if each], finding)
        if len(finding.records) > _MOST_SHOWN_WHOLE and not finding.keeps_one:
            lines = [line for line in lines if line[1].spans] or lines[:_FIRST_FIELDS]
        cards.append(
            Card(
                id=record.id,
                framework=framework_of_record(record),
                user=record.user and visible(record.user),
                time=record.time,
                age=_age_of(record, records) if finding.keeps_one and len(records) == len(finding.records) else "",
                place=visible(_place_of(safe, names.of(record.store))),
                text=Marked(text, [] if own_fields else _marks(text, other, finding)),
                fields=lines,
                more_fields=len(own_fields) - len(lines),
                left_out=0 if own_fields else max(0, len(safe.text) - _LONGEST_TEXT),
                is_writable=not registry.named(record.format).why_read_only(record.store),
                mergeable_text=record.text if is_plain_text else None,
            )
        )
    return cards


def _shows_fields(record: Record) -> bool:
    return record.kind in (Kind.DISCOVERY, Kind.PROFILE) or not record.text


def _readable(text: str) -> str:
    return visible(printable(text[:_LONGEST_TEXT]))


def _text_of(record: Record) -> str:
    return _readable(record.title if _shows_fields(record) else record.text)


def _fields_of(record: Record) -> dict[str, str]:
    form = registry.named(record.format).form(record) if _shows_fields(record) else []
    return {_readable(field.label): _readable(shown(field.value)) for field in form}


def _place_of(record: Record, store: str) -> str:
    says_more = not (_shows_fields(record) or record.text.startswith(record.title) or is_made_up_key(record.title))
    return f"{store} · {clip(record.title, 80)}" if says_more and not store.endswith(record.title) else store


def _age_of(record: Record, records: Sequence[Record]) -> str:
    others = [other.time for other in records if other is not record]
    if record.time and others and all(time and _end_of(time) < record.time.timestamp() for time in others):
        return "newer" if len(others) == 1 else "newest"
    return ""


def _end_of(time: datetime) -> float:
    """Midnight stands for a date without a time, which may be any hour of that day."""
    return time.timestamp() + (_DAY - 1 if time.time() == datetime.min.time() else 0)


def _marks(text: str, other: str | None, finding: Finding) -> Spans:
    """What differs from the other text. Without one that is alike, what the headline names."""
    spans = None if other is None else _differences(text, other)
    if spans is None or sum(end - start for start, end in spans) > _MOST_MARKED_SHARE * len(text):
        spans = _numbers_named(text, finding) if finding.check in (Check.CONFLICT, Check.IMPLAUSIBLE) else []
    return _joined(text, [*spans, *(found.span() for found in _HIDDEN_OR_MASKED.finditer(text))])


def _differences(text: str, other: str) -> Spans:
    tokens = _TOKEN.findall(text)
    places = list(accumulate(map(len, tokens), initial=0))
    return [(places[h.start], places[h.end]) for h in hunks(tokens, _TOKEN.findall(other)) if h.end > h.start]


def _numbers_named(text: str, finding: Finding) -> Spans:
    named = {quantity.number for quantity in quantities_in(finding.reason)}
    return [(quantity.start, quantity.end) for quantity in quantities_in(text) if quantity.number in named]


def _joined(text: str, spans: Spans) -> Spans:
    """In order, and as one where they overlap or only a space is between them."""
    joined: Spans = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _marked_fields(fields: dict[str, str], every: list[dict[str, str]], finding: Finding) -> list[tuple[str, Marked]]:
    """The fields that the headline names come first. Without any, those that differ between the records do."""
    headline = f" {_words(finding.reason)} "
    named = {name for name in fields if f" {_words(_PART_OF_QUANTITY.sub('', name))} " in headline}
    marked = set() if finding.check is Check.EXPIRED else named
    if not marked and finding.keeps_one:
        marked = {name for name in fields if any(other.get(name) != fields[name] for other in every)}
    lines = [
        (name, Marked(value, [(0, len(value))] if name in marked else _marks(value, None, finding)))
        for name, value in fields.items()
    ]
    return sorted(lines, key=lambda line: not line[1].spans)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
