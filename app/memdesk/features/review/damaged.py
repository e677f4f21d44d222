"""The check for files and sessions that would make their agent fail."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from memdesk.features.review.findings import new_finding
from memdesk.formats.repairs import Flaw, Flaws, Repairs
from memdesk.frameworks.all import registry
from memdesk.index.lookup import collections_by_id, members
from memdesk.index.sweeping import tool_messages
from memdesk.model.changes import Delete
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Part, Record, collection_id, digest
from memdesk.model.review import Check, Finding, Repair
from memdesk.model.stores import Store, is_url, short_name
from memdesk.storage.files.encoding import encoding_of
from memdesk.storage.files.settled import read_settled
from memdesk.text.secrets import masked
from memdesk.workspace.workspace import Workspace

# Starts the key of a finding that a format made by its own rules.
FLAW = "flaw-"
_MOST_NAMED = 3
_GUESSED = "The encoding is a guess. If the repaired letters look wrong, save the file as UTF-8 in an editor instead."


def damaged(workspace: Workspace, report: Report) -> Iterator[Finding]:
    yield from _unpaired_tool_messages(workspace, report)
    yield from _damaged_files(workspace, report)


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
            detail = "A model's provider refuses a conversation in which the two are not paired."
            yield new_finding(Check.DAMAGED, alone, reason, "Delete them", detail=detail)


def _damaged_files(workspace: Workspace, report: Report) -> Iterator[Finding]:
    stores = workspace.catalog.stores()
    for done, store in enumerate(stores):
        report(Progress("Checking files", done, len(stores)))
        yield from (finding for finding, _ in flaws_of(store.location, store.format))
        if finding := _fault_of_file(store):
            yield finding


def _fault_of_file(store: Store) -> Finding | None:
    """What a repair would mend, or else why the file cannot be read."""
    causes, repair, data = repair_of(store.location, store.format)
    name, key_of = short_name(store.location), partial(digest, Check.DAMAGED, store.location)
    if repair is None:
        if not store.problem or store.missing or is_url(store.location):
            return None
        return Finding(Check.DAMAGED, store.location, (), masked(f"{name} {store.problem}"), key_of(store.problem))
    reason, fix, detail = "; ".join(causes[:_MOST_NAMED]), "Repair the file", _what_repair_does(causes)
    found = Finding(Check.DAMAGED, store.location, (), masked(f"{name}: {reason}"), key_of(reason), fix, detail)
    if encoding_of(data).is_unicode:
        return found
    return replace(found, fix="", offer=fix, detail=f"{detail} {_GUESSED}", likelihood=0.9)


def _what_repair_does(causes: Sequence[str]) -> str:
    more = f" It has {len(causes) - _MOST_NAMED:,} more faults than those named." if causes[_MOST_NAMED:] else ""
    return f"Its agent fails on this file, or misreads it.{more} The repair shows each line that it would change."


def flaws_of(store: str, format_name: str) -> list[tuple[Finding, Flaw]]:
    with suppress(MemdeskError):
        if isinstance(store_format := registry.named(format_name), Flaws):
            return [(_as_finding(store, flaw), flaw) for flaw in _joined(store_format.flaws(store))]
    return []


def _joined(flaws: Sequence[Flaw]) -> Iterator[Flaw]:
    """Flaws that read the same have one key, so they are one finding. It has a fix only if each of them has."""
    alike: dict[tuple[Check, str], list[Flaw]] = defaultdict(list)
    for flaw in flaws:
        alike[flaw.check, flaw.reason].append(flaw)
    for group in alike.values():
        yield group[0]._replace(
            records=[record for flaw in group for record in flaw.records],
            fix=group[0].fix if all(flaw.fix for flaw in group) else "",
            edits=[edit for flaw in group for edit in flaw.edits if isinstance(edit, Delete) or flaw is group[0]],
            likelihood=max(flaw.likelihood for flaw in group),
            fix_may_lose=any(flaw.fix_may_lose or flaw.likelihood < 1 for flaw in group),
        )


def _as_finding(store: str, flaw: Flaw) -> Finding:
    ids, key = tuple(record.id for record in flaw.records), FLAW + digest(flaw.check, store, flaw.reason)
    fix, offer = ("", flaw.fix) if flaw.fix_may_lose else (flaw.fix, "")
    reason, detail = masked(flaw.reason), masked(flaw.detail)
    return Finding(flaw.check, store, ids, reason, key, fix, detail, float(flaw.likelihood), offer=offer)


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
