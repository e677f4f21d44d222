"""Forgetting a text for good: in the stores, the index, the history and the snapshots. It has no undo."""

from __future__ import annotations

import json
import shutil
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from memdesk.curation.redacting import FORGOTTEN, Redactor, spellings
from memdesk.formats.base import Medium
from memdesk.formats.registry import format_named
from memdesk.index.sweeping import whose_text
from memdesk.library import fixing, snapshots
from memdesk.library.exporting import redact_copies, scratch
from memdesk.library.fixing import choice_for
from memdesk.library.logs import log_path
from memdesk.library.workspace import Workspace
from memdesk.model.errors import InvalidEditError, MemdeskError, StoreError
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.review import Choice
from memdesk.model.stores import Store, is_url, short_name
from memdesk.storage.bundles import pack, unpack
from memdesk.storage.copies import compact, plain_bytes

_SHORTEST = 4


def places(workspace: Workspace, text: str, report: Report) -> list[Choice]:
    if len(text.strip()) < _SHORTEST or text in FORGOTTEN:
        raise InvalidEditError(f"give the exact text to forget, of {_SHORTEST} characters or more")
    redactor, escaped = Redactor(exactly=text), json.dumps(text, ensure_ascii=False)[1:-1]
    records = whose_text(workspace.index, lambda said: text in said or escaped in said, report, "Searching")
    return [choice_for(record, redactor.redacted(record.fields), short_name(record.store)) for record in records]


def forget(workspace: Workspace, text: str, report: Report = unreported) -> list[str]:
    """Returns where it could not."""
    workspace.refresh(report)  # the index says where to look, and may be unfinished
    found, left = places(workspace, text, report), []
    choices = sorted((choice for choice in found if choice.edit), key=lambda choice: choice.step.record.store)
    for store, group in groupby(choices, lambda choice: choice.step.record.store):
        try:
            fixing.apply(workspace, list(group), "Forget")
        except MemdeskError as error:
            left.append(f"{store} was not changed: {str(error).replace(text, FORGOTTEN)}")
    copied = workspace.keeper.forget(lambda path: _holds(path, text), Redactor(exactly=text).redacted)
    left += [f"{path}, a pinned session's copy, holds it for as long as the original does" for path in copied]
    stores = workspace.catalog.stores()
    for done, each in enumerate(stores):
        report(Progress("Clearing free pages", done, len(stores)))
        left += _clear(each, text, any(choice.step.record.store == each.location for choice in choices))
    for path in snapshots.paths(workspace):
        left += _forget_in_snapshot(workspace, path, text, report)
    for kept in (workspace.home / "kept").glob("*"):
        if _holds(kept, text):
            kept.unlink()
    for log in workspace.home.glob(f"{log_path(workspace.home).name}*"):
        if _holds(log, text):
            log.write_bytes(b"")
    for copies in workspace.home.glob("copies-*"):
        shutil.rmtree(copies, ignore_errors=True)
    left += workspace.purge(spellings(text), text, FORGOTTEN)
    if (log := workspace.home / "history.db-wal").exists() and _holds(log, text):
        left.append(
            "the history's log still holds it, because another Memdesk is using that; close it and forget again"
        )
    return left


def _holds(path: Path, text: str) -> bool:
    """Only for a file that this process has no SQLite transaction on."""
    try:
        data = plain_bytes(path)
    except OSError:
        return False
    return any(spelling in data for spelling in spellings(text))


def _clear(store: Store, text: str, had_it: bool) -> list[str]:
    if is_url(store.location):
        return [f"{store.location} may keep it in the server's own dump or log"] if had_it else []
    files = [Path(store.location + suffix) for suffix in ("", "-wal", "-journal")]
    if format_named(store.format).medium is Medium.DATABASE and any(_holds(file, text) for file in files):
        with suppress(StoreError):
            compact(store.location)
    cause = "in a key, a heading or a line that is no record, or because the store is locked or read-only"
    return [f"{store.location} still holds it: {cause}"] if any(_holds(file, text) for file in files) else []


def _forget_in_snapshot(workspace: Workspace, path: Path, text: str, report: Report) -> list[str]:
    try:
        with scratch(workspace) as folder:
            manifest = unpack(path, Path(folder))
            is_named = text in manifest["name"]
            manifest["name"] = manifest["name"].replace(text, FORGOTTEN)
            if is_named or any(_holds(Path(folder, entry["path"]), text) for entry in manifest["files"]):
                pack(Path(folder), redact_copies(Path(folder), manifest, Redactor(exactly=text), report), path)
    except MemdeskError as error:
        return [f"the snapshot {path} may still hold it ({error}); delete that snapshot"]
    return []
