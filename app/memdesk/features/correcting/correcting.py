"""Tracing a value, and find and replace."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import takewhile

from memdesk.features.correcting.tracing import Trace
from memdesk.features.feature import Feature
from memdesk.features.recall import RecallFeature
from memdesk.index.lookup import collections_by_id, count_before, members, records_by_id
from memdesk.index.query import phrase_query
from memdesk.index.search import search
from memdesk.index.sweeping import whose_text
from memdesk.model.errors import InvalidEditError, MemdeskError
from memdesk.model.previews import Fate, Mark
from memdesk.model.records import Kind, Record, clip, collection_id
from memdesk.model.stores import short_name
from memdesk.model.values import Fields, same
from memdesk.text.quantities import one_quantity
from memdesk.text.rewriting import replacing, rewritten
from memdesk.workspace.planning import line_for, new_plan
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace

_FOLLOWING = 4
_MOST_PLACES = 20_000
_MOST_PREVIEWED = 10_000


class CorrectingFeature(Feature):
    """Its plans list the oldest record first. A session is evidence of what was said, so messages start unticked."""

    def trace(self, subject: str, value: str, to: str = "") -> Plan:
        """Every place that holds the subject's value. With `to`, plan putting that value in its place."""
        title = f"Fix {subject} from {value} to {to}" if to.strip() else f"Places where {subject} has {value}"
        return new_plan(title, places_holding(self._workspace, subject, value, to), summary=title)

    def replace(self, old: str, new: str, *, regex: bool = False, match_case: bool = False, query: str = "") -> Plan:
        """Plan replacing a text in all records, or in those that the query finds."""
        workspace = self._workspace
        pattern, rewrite = replacing(old, new, regex=regex, match_case=match_case)
        anywhere = re.compile(pattern.pattern, pattern.flags | re.MULTILINE)
        among = set(search(workspace.index, workspace.query(query), None).ids) if query.strip() else None
        places = []
        for record in whose_text(workspace.index, anywhere.search, self._report, "Searching"):
            if among is not None and record.id not in among:
                continue
            fields = rewritten(record.fields, rewrite, names=record.kind is not Kind.MESSAGE)
            if not same(fields, record.fields):
                places.append((record, fields))
            if len(places) > _MOST_PLACES:
                raise InvalidEditError(f"that is in over {_MOST_PLACES:,} records; find something narrower")
        title = f"Replace “{old}” with “{new}”"
        return new_plan(title, [_naming_kept_title(line, pattern) for line in _lines(workspace, places, None)], title)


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

    places, doubtful = [], set()
    for record, inherited in candidates.values():
        hits, doubts, fields = traced.hits, traced.doubts, traced.applied(record.fields, inherited)
        if traced.doubts > doubts:
            doubtful.add(record.id)
        if traced.hits > hits:
            places.append((record, fields))
    return [
        replace(line, remark=f"May be another's value · {line.remark}", ticked=False) if line.id in doubtful else line
        for line in _lines(workspace, places, subject if explain else None)
    ]


def _following(workspace: Workspace, message: Record) -> Iterator[Record]:
    session = collection_id(message.store, message.collection)
    after = count_before(workspace.index, session, message.position + 1)
    later = members(workspace.index, session, offset=after, limit=_FOLLOWING)
    calls = message.call.split("\n") if message.call else None
    return (r for r in takewhile(lambda r: r.role != "user", later) if not (calls and r.call) or r.call in calls)


def _lines(workspace: Workspace, places: list[tuple[Record, Fields]], prompt: str | None) -> list[PlanLine]:
    """With a prompt, each line says whether the agent would be given its record."""
    groups = collections_by_id(workspace.index, list({collection_id(r.store, r.collection) for r, _ in places}))

    @cache
    def recall_marks(store: str, name: str, user: str | None) -> dict[str, Mark]:
        with suppress(MemdeskError):
            if groups[collection_id(store, name)].size <= _MOST_PREVIEWED:
                found = RecallFeature(workspace).preview(store, [prompt or ""], collection=name, user=user)
                return {mark.id: mark for mark in found.marks}
        return {}

    def when(record: Record) -> datetime | None:
        return record.time or groups[collection_id(record.store, record.collection)].time

    def remark(record: Record) -> str:
        mark = recall_marks(record.store, record.collection, record.user).get(record.id) if prompt else None
        missed = mark and mark.fate in (Fate.LEFT_OUT, Fate.SHORTENED)
        seen = f"{mark.fate}: {mark.reason}" if mark and missed else "given to the agent" if mark else ""
        day = f"{time.astimezone():%Y-%m-%d}" if (time := when(record)) else ""
        return " · ".join(filter(None, [record.kind.capitalize(), short_name(record.store), day, seen]))

    places.sort(key=lambda place: (time.timestamp() if (time := when(place[0])) else float("inf"), place[0].position))
    return [line_for(r, fields, remark(r), ticked=r.kind is not Kind.MESSAGE) for r, fields in places]
