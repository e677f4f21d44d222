"""Running the checks."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from pathlib import Path

from memdesk.features.expiry import ExpiryFeature
from memdesk.features.notes import is_placeholder
from memdesk.features.review.conflicts import conflicts
from memdesk.features.review.duplicates import duplicates, signature
from memdesk.formats.recall import unseen_lines_of
from memdesk.formats.repairs import Flaws, Repairs
from memdesk.frameworks.all import registry
from memdesk.index.lookup import collections_by_id, members
from memdesk.index.sweeping import curated, tool_messages, whose_text
from memdesk.model.errors import MemdeskError
from memdesk.model.previews import Fate, Question, marks_by_line
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.records import Kind, Part, Record, clip, collection_id, digest
from memdesk.model.review import Check, Finding, Flaw, Repair
from memdesk.model.stores import is_url, short_name
from memdesk.storage.files.settled import read_settled
from memdesk.storage.memory import without_collecting
from memdesk.text.secrets import MASK, Secret, masked, may_hold_secret, secrets_of
from memdesk.workspace.workspace import Workspace

# Starts the key of a finding that a format made by its own rules.
FLAW = "flaw-"
_CHECKED_FOR_DUPLICATES = (Kind.FACT, Kind.NOTE, Kind.ENTRY, Kind.EPISODE, Kind.STRATEGY, Kind.DOCUMENT, Kind.CONTEXT)


def findings(workspace: Workspace, report: Report = unreported) -> list[Finding]:
    """The findings that the user has not dismissed, sorted by check and then largest first."""
    with without_collecting():
        records = curated(workspace.index, report)
        own = [r for r in records if not (r.notice and r.kind is not Kind.DISCOVERY) and not is_placeholder(r)]
        report(Progress("Comparing"))
        found = [
            *_duplicates([record for record in own if record.kind in _CHECKED_FOR_DUPLICATES]),
            *_conflicts([record for record in own if record.kind is not Kind.INSIGHT]),
            *_secrets(workspace, report),
            *_expired(workspace),
            *_unseen(workspace, records),
            *_unpaired_tool_messages(workspace, report),
            *_damaged_files(workspace, report),
        ]
    dismissed, order = workspace.tags.dismissed(), list(Check)
    return sorted((f for f in found if f.key not in dismissed), key=lambda f: (order.index(f.check), -len(f.records)))


def _finding(check: Check, records: Sequence[Record], reason: str, fix: str = "", about: Iterable[str] = ()) -> Finding:
    """Its key, which a dismissal remembers, is made from `about`, or else from the records' content."""
    key = digest(check, records[0].store, *sorted(about or (record.content for record in records)))
    return Finding(check, records[0].store, tuple(record.id for record in records), masked(reason), key, fix)


def _quoted(record: Record, length: int = 90) -> str:
    return f"“{clip(masked(record.text[:4000], secrets_of(record.fields)), length)}”"


def _duplicates(records: Sequence[Record]) -> Iterator[Finding]:
    for group in duplicates(records):
        group.sort(key=lambda record: (-(record.time.timestamp() if record.time else 0), record.position))
        sort = "copies" if len({record.text for record in group}) == 1 else "near copies"
        about = [group[0].collection, signature(group[0].text)]
        reason = f"{len(group):,} {sort} of {_quoted(group[0])}"
        if group[0].kind is Kind.ENTRY and {record.title for record in group} == {group[0].collection}:
            reason += f" for “{clip(masked(group[0].title), 60)}”"
        yield _finding(Check.DUPLICATE, group, reason, "Keep only one", about)


def _conflicts(records: Sequence[Record]) -> Iterator[Finding]:
    for claims in conflicts(records):
        values = list(dict.fromkeys(str(claim.value) for claim in claims))
        subject, name, *_ = claims[0].about
        what = f"The {name} of {subject}" if name else _quoted(claims[0].record)
        group = list({claim.record.id: claim.record for claim in claims}.values())
        yield _finding(Check.CONFLICT, group, f"{what}: {' against '.join(values[:6])}", about=[subject, name, *values])


def _secrets(workspace: Workspace, report: Report) -> Iterator[Finding]:
    holders: dict[tuple[str, Secret], list[Record]] = defaultdict(list)
    for record in whose_text(workspace.index, may_hold_secret, report, "Looking for secrets"):
        named = {record.title: record.text} if record.kind is Kind.ENTRY else {}
        for secret in {secret.text: secret for secret in secrets_of([record.fields, named])}.values():
            holders[record.store, secret].append(record)
    for (store, secret), records in holders.items():
        reason = f"{secret.kind} of {len(secret.text)} characters in {short_name(store)}"
        fix = "" if registry.is_read_only(records[0].format) else f"Replace it with {MASK}"
        if not fix:
            reason += ", which is read-only. Revoke it, or delete that file"
        yield _finding(Check.SECRET, records, reason, fix, [digest(secret.text)])


def _expired(workspace: Workspace) -> Iterator[Finding]:
    found = sorted(ExpiryFeature(workspace).expired(), key=lambda record: record.store)
    for _, group in groupby(found, lambda record: record.store):
        records = list(group)
        reason = (
            f"Unused for {workspace.settings.expiry_days()} days: {clip(', '.join(r.title for r in records[:20]), 90)}"
        )
        yield _finding(Check.EXPIRED, records, reason, "Delete them")


def _unseen(workspace: Workspace, records: Sequence[Record]) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in records:
        groups[record.store, record.collection].append(record)
    for (store, name), group in groups.items():
        if group[0].kind in (Kind.EPISODE, Kind.STRATEGY) and (stale := [r for r in group if r.notice]):
            yield _finding(Check.UNSEEN, stale, stale[0].notice, "Delete them")
        elif group[0].kind in (Kind.NOTE, Kind.CONTEXT):
            yield from _notes_not_given(workspace, store, name, sorted(group, key=lambda record: record.position))


def _notes_not_given(workspace: Workspace, store: str, name: str, notes: Sequence[Record]) -> Iterator[Finding]:
    question = Question(collection=name, chosen=workspace.settings.preview_options(store))
    with suppress(MemdeskError), registry.named(notes[0].format).open(store) as document:
        spans = unseen_lines_of(document, question, whole.text) if (whole := document.whole(name)) else []
        hidden = {mark.id: mark.reason for mark in marks_by_line(notes, spans) if mark.fate is Fate.LEFT_OUT}
        lost = [note for note in notes if note.id in hidden and not is_placeholder(note)]
        if document.format.placeholders():  # the other sections of such a file are meant to be searched, not given
            given = {note.extra["section"] for note in notes if note.id not in hidden}
            lost = [note for note in lost if note.extra["section"] in given]
        crowded = {note.extra["section"] for note in lost}
        if placeholders := [note for note in notes if is_placeholder(note) and note.extra["section"] in crowded]:
            reason = f"Template placeholders take the places of notes such as {_quoted(lost[0], 60)}"
            yield _finding(Check.UNSEEN, placeholders, reason, "Delete the placeholders")
        if lost:
            yield _finding(Check.UNSEEN, lost, f"The agent is not given these lines of {name}: {hidden[lost[0].id]}")


def _unpaired_tool_messages(workspace: Workspace, report: Report) -> Iterator[Finding]:
    sessions: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in tool_messages(workspace.index, report):
        if not registry.is_read_only(record.format):  # its agent mends an interrupted turn by itself
            sessions[record.store, record.collection].append(record)
    for (store, name), records in sessions.items():
        answered = {record.call for record in records if record.part is Part.RESULT}
        called = {call for record in records if record.part is not Part.RESULT for call in record.call.split("\n")}
        # A call that only tool messages follow may still be running.
        group = collections_by_id(workspace.index, [identifier := collection_id(store, name)]).get(identifier)
        ending = members(workspace.index, identifier, offset=max(0, group.size - 20)) if group else []
        running = {record.id for record in takewhile(lambda record: record.call, reversed(ending))}
        alone = [
            record
            for record in records
            if not set(record.call.split("\n")) <= answered & called
            and (record.part is Part.RESULT or record.id not in running)
        ]
        if alone:
            reason = f"In “{name}”, a tool call lacks its result or a result its call, which makes the next run fail"
            yield _finding(Check.DAMAGED, alone, reason, "Delete them")


def _damaged_files(workspace: Workspace, report: Report) -> Iterator[Finding]:
    stores = workspace.catalog.stores()
    for done, store in enumerate(stores):
        report(Progress("Checking files", done, len(stores)))
        yield from (finding for finding, _ in flaws_of(store.location, store.format))
        causes, repair, _ = repair_of(store.location, store.format)
        if reason := "; ".join(causes[:3]) or (not store.missing and not is_url(store.location) and store.problem):
            said = f"{short_name(store.location)}: {reason}" if causes else f"{short_name(store.location)} {reason}"
            key = digest(Check.DAMAGED, store.location, reason)
            yield Finding(Check.DAMAGED, store.location, (), masked(said), key, "Repair the file" if repair else "")


def flaws_of(store: str, format_name: str) -> list[tuple[Finding, Flaw]]:
    with suppress(MemdeskError):
        if isinstance(store_format := registry.named(format_name), Flaws):
            return [(_as_finding(store, flaw), flaw) for flaw in store_format.flaws(store)]
    return []


def _as_finding(store: str, flaw: Flaw) -> Finding:
    ids, key = tuple(record.id for record in flaw.records), FLAW + digest(flaw.check, store, flaw.reason)
    return Finding(flaw.check, store, ids, masked(flaw.reason), key, flaw.fix)


def repair_of(store: str, format_name: str) -> tuple[list[str], Repair | None, bytes]:
    """What is wrong with a file, the repair for it, and the bytes that the repair replaces."""
    with suppress(MemdeskError, ValueError):
        store_format = registry.named(format_name)
        if isinstance(store_format, Repairs):
            data, is_held_open = read_settled(Path(store), 0.25, grows=True)
            causes, mended = store_format.mended(data)
            if causes and not is_held_open:
                return causes, Repair(store, format_name, hashlib.sha256(data).hexdigest(), mended), data
    return [], None, b""
