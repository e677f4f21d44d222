"""Guessing which field is which part of a record, from the fields' names and from their values in a sample."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from memdesk.formats.mapped.paths import EVERY, general, is_blob, is_numbers, single_values, words_in
from memdesk.formats.mapped.reading import TEXT_PARTS, USUAL_ROLES, Entry, time_in
from memdesk.model.mappings import ABOVE, GROUP, KEY
from memdesk.model.records import is_made_up_key
from memdesk.model.values import shown

_MOST_FIELDS = 300
# How much each word in a field's name speaks for a part.
_NAMES: dict[str, dict[str, float]] = {
    "text": {
        **dict.fromkeys(["text", "content", "memory", "fact", "message", "msg", "body", "note", "observation"], 1),
        **dict.fromkeys(["value", "summary", "statement", "insight", "lesson", "document", "utterance"], 0.6),
        **dict.fromkeys(["description", "answer", "response", "comment", "entry", "notes", "data"], 0.4),
    },
    "id": {"id": 1, "uuid": 1, "uid": 1, "guid": 1, "pk": 1, "key": 0.6, "slug": 0.5},
    "time": {
        **dict.fromkeys(["created", "create", "timestamp", "ts"], 1),
        **dict.fromkeys(["time", "date", "datetime", "when", "added", "saved", "sent"], 0.8),
        **dict.fromkeys(["updated", "update", "modified", "at", "t", "day"], 0.5),
    },
    "user": {
        **dict.fromkeys(["user", "username", "userid"], 1),
        **dict.fromkeys(["owner", "author", "person", "who", "researcher", "speaker", "sender", "by", "uid"], 0.6),
    },
    "role": {"role": 1, "speaker": 0.6, "sender": 0.6},
    "collection": {
        **dict.fromkeys(["session", "thread", "conversation", "conv", "chat", "collection", "dialog"], 1),
        **dict.fromkeys(["namespace", "channel", "project", "category", "topic", "group", "scope"], 0.6),
        "key": 0.4,
    },
}
_DERIVED_TEXT = {
    "search",
    "lower",
    "normalized",
    "normalised",
    "norm",
    "tokens",
    "lemmatized",
    "stemmed",
    "embedding",
    "vector",
    "hash",
}
_OTHER_TIMES = {"expires", "expiry", "expire", "due", "until", "deadline", "accessed", "deleted", "birth"}
_ROLES = {*USUAL_ROLES, *USUAL_ROLES.values(), "system", "tool", "function", "developer", "agent"}
# Words that only say in which form a field names something, as in user_id.
_FORMS = {"id", "name", "key", "uuid"}
# With separators, or as a spreadsheet's count of days.
_LIKE_A_DATE = re.compile(r"\s*(?:\d+[-/.]\d+[-/.]\d|[34]\d{4}(?:\.\d+)?$)")
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\S+")


@dataclass
class Field:
    """One field, with its filled values in a sample of records."""

    path: str
    values: list[Any]  # the first of each record that has one
    count: int  # of all its values; in a list, a record has several
    sampled: int

    @property
    def filled(self) -> float:
        return len(self.values) / max(self.sampled, 1)

    @cached_property
    def labels(self) -> list[str]:
        return [shown(value).strip() for value in self.values]

    @property
    def variety(self) -> float:
        return len(set(self.labels)) / max(len(self.labels), 1)

    @property
    def depth(self) -> int:
        """How far from the record it lies."""
        return self.path.count(".") + 3 * self.path.startswith(ABOVE)

    @cached_property
    def words(self) -> set[str]:
        """Those of its own name; for `user.id`, also those of what it names."""
        names = [words_in(name) for name in self.path.split(".") if name != EVERY] or [()]
        return {*names[-1], *(names[-2] if len(names) > 1 and set(names[-1]) <= _FORMS else ())}

    def named(self, part: str) -> float:
        return max((_NAMES[part].get(word, 0) for word in self.words), default=0)

    def named_only(self, part: str) -> float:
        """Like `named`, but `user_agent` and `session_type` are about something else."""
        return self.named(part) if len(self.words - _FORMS - _NAMES[part].keys() - {"created"}) == 0 else 0

    def share(self, test: Callable[[Any], object]) -> float:
        return fmean(bool(test(value)) for value in self.values) if self.values else 0

    @property
    def is_label(self) -> bool:
        """Whether it holds one short value in each record."""
        return EVERY not in self.path and all(len(label) <= 200 for label in self.labels)


def fields_of(entries: Sequence[Entry], columns: Collection[str] = ()) -> list[Field]:
    """The fields that can be mapped. Of very many, the most filled."""
    firsts, counts = defaultdict[str, list[Any]](list), defaultdict[str, int](int)
    for entry in entries:
        met: dict[str, Any] = {}
        for path, value in [*((general(p), v) for p, v in single_values(entry.fields)), *entry.outer.items()]:
            firsts[path] += []
            if value not in (None, ""):
                met.setdefault(path, value)
                counts[path] += 1
        for path, value in met.items():
            firsts[path].append(value)
    for path, values in firsts.items():
        if values and (parts := f"{path}.{TEXT_PARTS}") in firsts:  # its text is read from either
            values += firsts[parts]
            counts[path] += len(firsts[parts])
    if not entries:
        firsts.update((name, []) for name in columns)
    kept = set(sorted(firsts, key=lambda path: -len(firsts[path]))[:_MOST_FIELDS])
    return [Field(path, values, counts[path], len(entries)) for path, values in firsts.items() if path and path in kept]


def is_known_heading(name: str) -> bool:
    words = words_in(name)
    return 0 < len(words) <= 2 and any(word in names for names in _NAMES.values() for word in words if len(word) > 1)


def guess_parts(fields: Sequence[Field], given: Mapping[str, str], primary_key: Sequence[str] = ()) -> dict[str, str]:
    """A field for each part that is not given, or "" where none fits. No field is guessed for two parts."""
    scores: dict[str, Callable[[Field], float]] = {
        "text": text_score,
        "role": _role_score,
        "time": _time_score,
        "id": lambda field: 3 if [field.path] == list(primary_key) else _id_score(field),
        "user": _user_score,
        "collection": _collection_score,
    }
    chosen = dict(given)
    for part, score in scores.items():
        if part not in chosen:
            free = [field for field in fields if field.path not in chosen.values()]
            ranked = [(merit - 0.05 * field.depth, field.path) for field in free if (merit := score(field)) > 0]
            chosen[part] = max(ranked, key=lambda pair: pair[0], default=(0, ""))[1]
    return chosen


def text_score(field: Field) -> float:
    """Prose counts, the more so where it varies, is always there, and is named like a text."""
    if field.path in (KEY, GROUP) or field.path.startswith(ABOVE):
        return 0
    if not field.values:
        return field.named("text") * (0.5 if field.sampled else 1)
    prose = fmean(map(_prose, field.values))
    named = field.named("text") * (1 if len(field.words) == 1 else 0.7)
    score = (3 * prose * field.variety**0.5 + 2 * named * bool(prose)) * field.filled**0.5
    parts = field.count / max(len(field.values), 1)
    return float(score / max(parts, 1) * (0.3 if field.words & _DERIVED_TEXT else 1))


def _prose(value: Any) -> float:
    """From 0 for a number, a time or an id, to 1 for a sentence."""
    if not isinstance(value, str) or is_made_up_key(value) or not re.search(r"[^\W\d_]{2}", value):
        return 0
    is_a_time = len(value) < 40 and value[:1].isdigit() and time_in(value)
    return 0 if is_a_time else min(len(_WORD.findall(value[:200])), 10) / 10


def _role_score(field: Field) -> float:
    known = field.share(lambda value: shown(value).strip().lower() in _ROLES)
    named = field.named_only("role")
    is_role = known > 0.6 or (named and (known or not field.sampled or (named == 1 and len(set(field.labels)) <= 8)))
    # A field that says "user" in every record may well tell who wrote a fact.
    is_constant = len(set(field.labels)) == 1 and named < 1 and field.sampled > 1
    return (known + named) * (field.filled or 1) if is_role and field.is_label and not is_constant else 0


def _time_score(field: Field) -> float:
    if EVERY in field.path or field.words & _OTHER_TIMES:
        return 0
    named = field.named("time")
    readable = fmean(_is_recent(value) for value in field.values[:20]) if field.values else 0
    is_text = field.share(lambda value: isinstance(value, str) and not value.replace(".", "").isdecimal()) > 0.5
    if readable > 0.5 and (named or is_text):
        return (1 + named) * field.filled
    # One that is named so and holds dates is taken even if they cannot be read, so that the user is told why.
    holds_dates = not field.sampled or field.share(lambda value: _LIKE_A_DATE.match(shown(value))) > 0.5
    return named / 2 if holds_dates and named > 0.5 else 0


def _is_recent(value: Any) -> bool:
    moment = time_in(value)
    return moment is not None and 1990 <= moment.year <= 2100


def _id_score(field: Field) -> float:
    if field.path == KEY:  # a mere row number gives way to a field that is named as an id
        return 0.8 if all(map(str.isdecimal, field.labels)) else 2
    is_unique = not field.sampled or (field.filled > 0.7 and field.variety == 1)
    if not is_unique or not field.is_label or field.path.startswith(ABOVE) or field.path == GROUP:
        return 0
    others = field.words - _NAMES["id"].keys()
    if others & {*_NAMES["user"], *_NAMES["collection"], "parent", "agent"}:
        return 0
    return field.named("id") * (0.7 if others else 1)


def _user_score(field: Field) -> float:
    if (
        not field.is_label
        or field.share(lambda value: is_blob(value) or is_numbers(value) or _prose(value) > 0.4) > 0.3
    ):
        return 0
    return field.named_only("user") * (field.filled if field.sampled else 1)


def _collection_score(field: Field) -> float:
    if field.path == GROUP:  # a number says less than a field, and changes when an earlier list goes
        return 0.2 if all(label.replace("/", "").isdecimal() for label in field.labels) else 0.9
    if not field.is_label or field.path == KEY or (field.sampled and field.filled < 0.5):
        return 0
    if field.path.startswith(ABOVE) and field.words <= {*_FORMS, "title"}:
        return 0.6 if "id" in field.words else 0.5
    named = field.named_only("collection")
    return named if named == 1 or field.variety < 1 else 0
