"""The check for keys, tokens and passwords."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memdesk.features.review.findings import new_finding
from memdesk.frameworks.all import registry
from memdesk.index.sweeping import whose_text_or_field
from memdesk.model.counts import first_few
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, Part, Record, digest
from memdesk.model.review import Check, Finding
from memdesk.model.stores import short_name
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.settled import read_settled
from memdesk.storage.files.versions import cached_by_version
from memdesk.text.secrets import KNOWN_BY_PLACE, MASK, PASSWORD_IN_URL, Secret, masked, may_hold_secret, secrets_of
from memdesk.workspace.planning import is_never_written
from memdesk.workspace.workspace import Workspace

_LABEL = "Looking for secrets"
_REVOKE = "Revoke it, or delete that file"
_EXAMPLE = re.compile(
    # A default, as manuals, tests and local containers use them.
    r"(?i:(?:my|the|super)?[_-]?(?:postgres|pass(?:word)?|secret|root|admin|guest|user|test|demo|dev)\d{0,4})"
    r"|(?i:.*(?:example|changeme|dummy|placeholder).*)"
    r"|.*\.\.\."  # cut short
    r"|[\w.]+(?:\[\w*\]|<\w+>)"  # code, such as an index or a type
)
# No word, name or path has so long a run of letters that keep changing to digits.
_RANDOM = re.compile(r"(?=[A-Za-z0-9]{16})(?:[A-Za-z]*\d+[A-Za-z]){3}")
# Sessions are long and only grow, so a later check passes over the messages with these digests.
_clean_messages: set[str] = set()
_MOST_REMEMBERED = 200_000


def secrets(workspace: Workspace, report: Report) -> Iterator[Finding]:
    holders: dict[tuple[str, Secret], list[Record]] = defaultdict(list)
    unshown = {name for store_format in registry.values() for name in store_format.unshown_fields}
    for record in whose_text_or_field(workspace.index, may_hold_secret, unshown, report, _LABEL):
        for secret in _secrets_in_record(record):
            holders[record.store, secret].append(record)
    yield from (_in_records(secret, records) for (_, secret), records in holders.items())
    yield from _in_tool_outputs(workspace, report)


def _secrets_in_record(record: Record) -> list[Secret]:
    content = record.content if record.kind is Kind.MESSAGE else None
    if content in _clean_messages:
        return []
    named = {record.title: record.text} if record.kind is Kind.ENTRY else {}
    found = list({secret.text: secret for secret in secrets_of([record.fields, named])}.values())
    if content and not found and len(_clean_messages) < _MOST_REMEMBERED:
        _clean_messages.add(content)
    return found


def _in_records(secret: Secret, records: Sequence[Record]) -> Finding:
    reason, fix = _headline(secret, short_name(records[0].store)), f"Replace it with {MASK}"
    detail = "What the agent remembers may be sent to its model's provider, and goes into exports."
    is_read_only = is_never_written(records[0].store, records[0].format)
    if is_read_only:
        reason, fix = f"{reason}, which is read-only. {_REVOKE}", ""
        if not any(secret.text in record.text for record in records):
            detail = "It is not in the message's text, but in what is stored with it. Raw shows that."
    likelihood = _likelihood(secret, is_output=is_read_only and all(record.part is Part.RESULT for record in records))
    if likelihood < 1:
        detail = f"{detail} It may be only a word, an example or code. Open the record to see it."
    return new_finding(Check.SECRET, records, reason, fix, [digest(secret.text)], detail=detail, likelihood=likelihood)


def _in_tool_outputs(workspace: Workspace, report: Report) -> Iterator[Finding]:
    stores = [store for store in workspace.catalog.states() if store.format in registry]
    for done, store in enumerate(stores):
        report(Progress(_LABEL, done, len(stores)))
        holders: dict[Secret, list[Path]] = defaultdict(list)
        for path in registry[store.format].tool_outputs(store.location):
            with suppress(MemdeskError, ValueError):  # it has gone since, or is no text
                for secret in _secrets_in_file(path):
                    holders[secret].append(path)
        for secret, paths in holders.items():
            place = first_few([f"{path.parent.name}/{path.name}" for path in paths], 1)
            reason = f"{_headline(secret, place)}. {_REVOKE}"
            detail = f"A tool's long output is kept beside its session: {', '.join(map(str, paths[:5]))}"
            key = digest(Check.SECRET, store.location, "tool output", digest(secret.text))
            likelihood = _likelihood(secret, is_output=True)
            yield Finding(Check.SECRET, store.location, (), masked(reason), key, "", detail, likelihood)


@cached_by_version
def _secrets_in_file(path: Path) -> list[Secret]:
    text = decode(read_settled(path, 0.25, grows=True).data)[0]
    return list({secret.text: secret for secret in secrets_of(text)}.values())


def _headline(secret: Secret, place: str) -> str:
    return f"{secret.kind} of {len(secret.text)} characters in {place}"


def _likelihood(secret: Secret, *, is_output: bool) -> float:
    """A key is known by its shape. A password is known only by the word before it, which prose and code have too."""
    if len(secret.text) < 100 and _EXAMPLE.fullmatch(secret.text):
        return 0.3
    if secret.kind not in KNOWN_BY_PLACE or _RANDOM.search(secret.text):
        return 0.6 if is_output and secret.kind == PASSWORD_IN_URL else 1.0
    return 0.6 if is_output else 0.8  # a coding agent's tools print much code
