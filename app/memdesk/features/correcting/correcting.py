"""Tracing a value, and find and replace."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import compress, count, takewhile
from operator import ne
from typing import NamedTuple

from memdesk.features.correcting.tracing import Occurrence, Trace
from memdesk.features.feature import Feature
from memdesk.features.recall import RecallFeature
from memdesk.frameworks.all import registry
from memdesk.hook.run_folder import why_ended
from memdesk.index.lookup import collections_by_id, count_before, members, records_by_id
from memdesk.index.query import phrase_query
from memdesk.index.search import search
from memdesk.index.sweeping import whose_text
from memdesk.model.errors import InvalidEditError, MemdeskError
from memdesk.model.previews import Fate, Mark
from memdesk.model.records import Kind, Record, clip, collection_id
from memdesk.model.stores import short_name
from memdesk.model.values import Fields, canonical, same
from memdesk.text.quantities import one_quantity
from memdesk.text.rewriting import replacing, rewritten
from memdesk.workspace.planning import line_for, new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace

_FOLLOWING = 4
_ANCHOR = re.compile(r"[$^]|\\[AZ]|(?P<other>\\.|\[\^?\]?(?:\\.|[^\]])*\])")
_MOST_PLACES = 20_000
_MOST_PREVIEWED = 10_000


class _Place(NamedTuple):
    record: Record
    fields: Fields
    remarks: tuple[str, ...] = ()
    is_doubtful: bool = False


class CorrectingFeature(Feature):
    """Its plans list the oldest record first. A session is evidence of what was said, so messages start unticked."""

    def trace(self, subject: str, value: str, to: str = "") -> Plan:
        """Every place that holds the subject's value. With `to`, plan putting that value in its place."""
        title = f"Fix {subject} from {value} to {to}" if to.strip() else f"Places where {subject} has {value}"
        return new_plan(title, places_holding(self._workspace, subject, value, to), summary=title)

    def still_given(self, subject: str, value: str) -> list[Record]:
        """The records that hold the subject's value, and that their agent is given when it is asked about that."""
        records = [line.step.record for line in places_holding(self._workspace, subject, value, explain=False)]
        mark_of = _marks(self._workspace, records, subject)
        return [record for record in records if (mark := mark_of(record)) and mark.fate is not Fate.LEFT_OUT]

    def replace(
        self,
        old: str,
        new: str,
        *,
        regex: bool = False,
        match_case: bool = False,
        query: str = "",
        ids: Sequence[str] | None = None,
    ) -> Plan:
        """Plan replacing a text in all records, or in those that the query finds, or in the rows with these ids."""
        workspace = self._workspace
        pattern, rewrite = replacing(old, new, regex=regex, match_case=match_case)
        among = set(search(workspace.index, workspace.query(query), None).ids) if query.strip() else None
        places = []
        for record in self._candidates(pattern) if ids is None else workspace.records_in_rows(ids):
            if among is not None and record.id not in among:
                continue
            fields = rewritten(record.fields, rewrite, names=record.kind is not Kind.MESSAGE)
            if not same(fields, record.fields):
                places.append(_Place(record, fields))
            if len(places) > _MOST_PLACES:
                raise InvalidEditError(f"that is in over {_MOST_PLACES:,} records; find something narrower")
        title = f"Replace “{old}” with “{new}”"
        return new_plan(title, [_naming_kept_title(line, pattern) for line in _lines(workspace, places, None)], title)

    def _candidates(self, pattern: re.Pattern[str]) -> Iterable[Record]:
        """In a record's text a value stands among others, so `^` and `$` cannot narrow the search there."""
        anywhere = re.compile(_ANCHOR.sub(lambda found: found["other"] or "", pattern.pattern), pattern.flags)
        return whose_text(self._workspace.index, anywhere.search, self._report, "Searching")


def _naming_kept_title(line: PlanLine, pattern: re.Pattern[str]) -> PlanLine:
    """A record's key is never replaced, since the agent looks the record up by it."""
    record = line.step.record
    if record.title == record.key and pattern.search(record.key):
        return replace(line, remark=f"Its name stays “{clip(record.key, 40)}” · {line.remark}")
    return line


def places_holding(
    workspace: Workspace, subject: str, old: str, new: str = "", *, explain: bool = True
) -> list[PlanLine]:
    """Every place that holds the subject's value, oldest first. To `explain` them, it reads the stores."""
    traced = Trace(subject, one_quantity(old), one_quantity(new) if new.strip() else None)
    named = records_by_id(workspace.index, search(workspace.index, phrase_query(subject), _MOST_PLACES).ids)
    candidates = {r.id: (r, bool(traced.is_about(f"{r.title}\n{r.keywords}"))) for r in named.values()}
    for record in named.values():
        # A tool's result, or an answer, often leaves it to the message before to say what it is about.
        if record.kind is Kind.MESSAGE and traced.is_about(record.text):
            for later in takewhile(lambda r: traced.is_about(r.text) is None, _following(workspace, record)):
                candidates[later.id] = later, True

    places = [place for record, inherited in candidates.values() for place in _places_in(record, traced, inherited)]
    return _lines(workspace, places, subject if explain else None)


def _places_in(record: Record, traced: Trace, inherited: bool) -> list[_Place]:
    """In the order of the text. An occurrence and its copies in other fields are one."""
    consistent, stored = registry.named(record.format).consistent, canonical(record.fields)
    found: dict[str, Occurrence] = {}
    for each in traced.occurrences(record.fields, inherited):
        fields = consistent(record.fields, each.corrected)
        found.setdefault(canonical(fields), each._replace(corrected=fields))
    ranked = sorted(found, key=lambda spelled: _first_difference(stored, spelled))
    places = []
    for number, (fields, is_doubtful) in enumerate((found[spelled] for spelled in ranked), 1):
        remarks = ["May be another's value"] if is_doubtful else []
        if len(ranked) > 1:
            remarks.append(f"Place {number} of {len(ranked)}")
        places.append(_Place(record, fields, tuple(remarks), is_doubtful))
    return places


def _first_difference(first: str, second: str) -> int:
    """The position of the first character in which two texts differ, or 0."""
    return next(compress(count(), map(ne, first, second)), 0)


def _following(workspace: Workspace, message: Record) -> Iterator[Record]:
    session = collection_id(message.store, message.collection)
    after = count_before(workspace.index, session, message.position + 1)
    later = members(workspace.index, session, offset=after, limit=_FOLLOWING)
    calls = message.call.split("\n") if message.call else None
    return (r for r in takewhile(lambda r: r.role != "user", later) if not (calls and r.call) or r.call in calls)


def _marks(workspace: Workspace, records: Sequence[Record], prompt: str) -> Callable[[Record], Mark | None]:
    """For each of the records, what its agent does with it, where that is known."""
    groups = collections_by_id(workspace.index, list({collection_id(r.store, r.collection) for r in records}))

    @cache
    def recall_marks(store: str, name: str, user: str | None) -> dict[str, Mark]:
        with suppress(MemdeskError):
            if groups[collection_id(store, name)].size <= _MOST_PREVIEWED and not why_ended(store):
                found = RecallFeature(workspace).preview(store, [prompt], collection=name, user=user)
                return {mark.id: mark for mark in found.marks}
        return {}

    return lambda record: recall_marks(record.store, record.collection, record.user).get(record.id)


def _lines(workspace: Workspace, places: list[_Place], prompt: str | None) -> list[PlanLine]:
    """With a prompt, each line says whether the agent would be given its record."""
    records = [place.record for place in places]
    groups = collections_by_id(workspace.index, list({collection_id(r.store, r.collection) for r in records}))
    mark_of = _marks(workspace, records, prompt) if prompt else lambda _: None

    def when(record: Record) -> datetime | None:
        return record.time or groups[collection_id(record.store, record.collection)].time

    def remark(record: Record) -> str:
        day = f"{time.astimezone():%Y-%m-%d}" if (time := when(record)) else ""
        seen = _what_the_agent_gets(mark_of(record))
        return " · ".join(filter(None, [record.kind.capitalize(), short_name(record.store), day, seen]))

    def oldest_first(place: _Place) -> tuple[float, int]:
        time = when(place.record)
        return time.timestamp() if time else float("inf"), place.record.position

    return [
        line_for(r, fields, " · ".join([*remarks, remark(r)]), ticked=r.kind is not Kind.MESSAGE and not is_doubtful)
        for r, fields, remarks, is_doubtful in sorted(places, key=oldest_first)
    ]


def _what_the_agent_gets(mark: Mark | None) -> str:
    if mark is None:
        return ""
    return f"{mark.fate}: {mark.reason}" if mark.fate in (Fate.LEFT_OUT, Fate.SHORTENED) else "given to the agent"
