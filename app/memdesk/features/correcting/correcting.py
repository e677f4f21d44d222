"""Tracing a value, and find and replace: each place as a line of a preview."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import takewhile

from memdesk.features import recall as previews
from memdesk.features.correcting.tracing import Trace
from memdesk.frameworks.all import is_read_only
from memdesk.history.annotation_steps import AnnotationStep
from memdesk.index.lookup import collections_by_id, count_before, members, records_by_id
from memdesk.index.query import phrase_query
from memdesk.index.search import search
from memdesk.index.sweeping import whose_text
from memdesk.model.changes import Change, Delete, Step, Update
from memdesk.model.errors import InvalidEditError, MemdeskError
from memdesk.model.previews import Fate, Mark
from memdesk.model.progress import Report
from memdesk.model.records import Kind, Record, clip, collection_id
from memdesk.model.review import Choice
from memdesk.model.stores import short_name
from memdesk.model.values import Fields, same
from memdesk.text.formulas import formulas_in
from memdesk.text.quantities import one_quantity, quantities_in
from memdesk.text.rewriting import replacing, rewritten
from memdesk.workspace.workspace import Workspace
from memdesk.writing.rehearsal import removed_by

_FOLLOWING = 4
_MOST_PLACES = 20_000
_MOST_PREVIEWED = 10_000


def choice_for(record: Record, fields: Fields | None, remark: str, *, ticked: bool = True) -> Choice:
    """Without fields, its deletion. One in a read-only format is only listed."""
    if is_read_only(record.format):
        return Choice(record.label, f"{remark} · read-only", Step(record, record), None, ticked=False)
    if fields is None:
        return Choice(record.label, remark, Step(record, None), Delete(record), ticked)
    step = Step(record, replace(record, fields=fields))
    is_change = not same(fields, record.fields)
    return Choice(record.label, remark, step, Update(record, fields) if is_change else None, ticked and is_change)


def trace(workspace: Workspace, subject: str, old: str, new: str = "", *, explain: bool = True) -> list[Choice]:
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
        doubtful |= {record.id} if traced.doubts > doubts else set()
        places += [(record, fields)] if traced.hits > hits else []
    return [
        replace(choice, remark=f"May be another's value · {choice.remark}", ticked=False)
        if choice.step.record.id in doubtful
        else choice
        for choice in _choices(workspace, places, subject if explain else None)
    ]


def _following(workspace: Workspace, message: Record) -> Iterator[Record]:
    session = collection_id(message.store, message.collection)
    after = count_before(workspace.index, session, message.position + 1)
    later = members(workspace.index, session, offset=after, limit=_FOLLOWING)
    calls = message.call.split("\n") if message.call else None
    return (r for r in takewhile(lambda r: r.role != "user", later) if not (calls and r.call) or r.call in calls)


def find_and_replace(
    workspace: Workspace, find: str, replacement: str, regex: bool, match_case: bool, report: Report
) -> list[Choice]:
    pattern, rewrite = replacing(find, replacement, regex=regex, match_case=match_case)
    anywhere = re.compile(pattern.pattern, pattern.flags | re.MULTILINE)
    places = []
    for record in whose_text(workspace.index, anywhere.search, report, "Searching"):
        if not same(fields := rewritten(record.fields, rewrite, names=record.kind is not Kind.MESSAGE), record.fields):
            places.append((record, fields))
        if len(places) > _MOST_PLACES:
            raise InvalidEditError(f"that is in over {_MOST_PLACES:,} records; find something narrower")
    return _choices(workspace, places, None)


def _choices(workspace: Workspace, places: list[tuple[Record, Fields]], prompt: str | None) -> list[Choice]:
    """Transcripts are evidence, and start unticked. With a prompt, each says whether the agent is given it."""
    groups = collections_by_id(workspace.index, list({collection_id(r.store, r.collection) for r, _ in places}))

    @cache
    def fates(store: str, name: str, user: str | None) -> dict[str, Mark]:
        with suppress(MemdeskError):
            if groups[collection_id(store, name)].size <= _MOST_PREVIEWED:
                found = previews.preview(workspace, store, [prompt or ""], name, user, {})
                return {mark.id: mark for mark in found.marks}
        return {}

    def when(record: Record) -> datetime | None:
        return record.time or groups[collection_id(record.store, record.collection)].time

    def remark(record: Record) -> str:
        mark = fates(record.store, record.collection, record.user).get(record.id) if prompt else None
        missed = mark and mark.fate in (Fate.LEFT_OUT, Fate.SHORTENED)
        seen = f"{mark.fate}: {mark.reason}" if mark and missed else "given to the agent" if mark else ""
        day = f"{time.astimezone():%Y-%m-%d}" if (time := when(record)) else ""
        return " · ".join(filter(None, [record.kind.capitalize(), short_name(record.store), day, seen]))

    places.sort(key=lambda place: (time.timestamp() if (time := when(place[0])) else float("inf"), place[0].position))
    return [choice_for(r, fields, remark(r), ticked=r.kind is not Kind.MESSAGE) for r, fields in places]


def starting_point(workspace: Workspace, record: Record | None, query: str) -> tuple[str, str, str]:
    """A subject, a value and perhaps its correction: from a search, a record's last edit, or else the record."""
    if (asked := quantities_in(query)) or record is None:
        rest = query[: asked[0].start] + query[asked[0].end :].replace(asked[0].unit, "", 1) if asked else query
        return next(iter(formulas_in(rest)), rest.strip()), str(asked[0]) if asked else "", ""
    subject = record.title if record.kind is Kind.DISCOVERY else next(iter(formulas_in(record.text)), record.title)
    now = quantities_in(record.text)
    last = next(iter(workspace.revisions.of(record.id, 1)), None)
    before = quantities_in(last.step.before.text) if last and last.change and last.step.before else []
    changed = [(str(old), str(new)) for old, new in zip(before, now, strict=False) if old.number != new.number]
    return subject, *(changed[0] if changed else (str(now[0]) if now else "", ""))


def apply(
    workspace: Workspace, choices: Sequence[Choice], summary: str, annotations: Sequence[AnnotationStep] = ()
) -> Change | None:
    """`choices` are the ticked lines and the side effects that were shown. A deletion takes nothing else with it."""
    edits = [edit for choice in choices for edit in choice.edits]
    deletes = any(isinstance(edit, Delete) for edit in edits)
    previewed = [choice.step.before for choice in choices if choice.step.before] if deletes else None
    change = workspace.writer.apply(edits, summary=clip(summary, 300), annotations=annotations, previewed=previewed)
    if change and any(choice.also for choice in choices):
        _let_tags_follow(workspace, change.steps)
    workspace.catch_up(change)
    return change


def _let_tags_follow(workspace: Workspace, steps: Sequence[Step]) -> None:
    """A record that moves is removed in one place and added in another."""
    added = {step.after.content: step.after.id for step in steps if step.after and not step.before}
    workspace.tags.copy([(old.id, added[old.content]) for old in removed_by(steps) if old.content in added])
