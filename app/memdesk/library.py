"""The public Python interface."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeVar

from memdesk.features import meaning as by_meaning
from memdesk.features import overwritten_edits as overwrites
from memdesk.features import recall as previews
from memdesk.features import schedules as upkeep
from memdesk.features import sources as sourcing
from memdesk.features.activity import reverting
from memdesk.features.archive import exporting
from memdesk.features.editing import collections
from memdesk.features.insights import insights
from memdesk.features.review import checks
from memdesk.features.sessions.summaries import PIN_COUNT, RECENT_COUNT
from memdesk.features.settings import change_settings
from memdesk.features.sources import Place
from memdesk.frameworks.all import format_named
from memdesk.history.schedules import Task
from memdesk.index.lookup import records_by_id
from memdesk.index.search import search, why_nothing
from memdesk.model.changes import Change, Create, Delete, Edit, Revision, Update
from memdesk.model.errors import ConflictError, InvalidEditError, MemdeskError, NotFoundError
from memdesk.model.insights import Insights, Proposal, Summary
from memdesk.model.previews import Preview
from memdesk.model.progress import Report, unreported
from memdesk.model.records import PINNED, Kind, Record
from memdesk.model.review import Finding
from memdesk.model.stores import Source, Store
from memdesk.model.values import FieldPath, Fields, parse_path, printable, with_value
from memdesk.model.watches import Watch
from memdesk.storage.bundles import unpack
from memdesk.workspace.workspace import Workspace

T = TypeVar("T")
_EMBEDDING_PATIENCE = 20.0


class Library:
    """The agent memory that the user has added. It runs in the caller's process, and sees the stores as they are.

    Every method raises MemdeskError, or one of its subclasses, for a problem that the user can act on.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None, *, _report: Report = unreported) -> None:
        self._workspace = Workspace(home)
        self._report = _report
        self._behind: list[str] = []
        self._notices: list[str] = []

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def add(self, source: Place, format: str | None = None) -> list[Store]:
        """Add a folder, a file or a server's URL, index it, and return its stores."""
        added = sourcing.add_source(self._workspace, source, format)
        self._notices = [added.warning] if added.warning else []
        return [store for store in self.stores() if added.location in store.sources]

    def remove(self, source: Place) -> str:
        """Forget a source, and return its location. Its files, and its history, stay."""
        return self._workspace.despite_damage(lambda: sourcing.remove_source(self._workspace, source))

    def sources(self) -> list[Source]:
        return self._workspace.sources.all()

    def stores(self) -> list[Store]:
        return self._fresh(self._workspace.catalog.stores)

    def problems(self) -> list[str]:
        """Why the last answer may be incomplete or out of date: one sentence for each cause."""
        behind = [f"{location} is still being indexed by another Memdesk process" for location in self._behind]
        return self._workspace.despite_damage(self._workspace.troubles) + behind + self._notices

    def _history_notices(self) -> list[str]:
        """The part of `problems` that every command prints."""
        return self._workspace.notices()

    def search(
        self, query: str = "", limit: int | None = 50, *, match_case: bool = False, meaning: bool = False
    ) -> list[Record]:
        """The best hits first. An empty query lists everything, and a limit of 0 or None is no limit."""
        if limit is not None and limit < 0:
            raise ValueError("limit cannot be negative")

        def find() -> list[Record]:
            most = min(limit, 2**62) if limit else None
            parsed = self._workspace.query(query, match_case)
            ids = search(self._workspace.index, parsed, most).ids
            if meaning:
                self._embed_for_a_while()
                ids = by_meaning.fused(self._workspace, parsed, ids)[:most]
            records = records_by_id(self._workspace.index, ids)
            return [records[identifier] for identifier in ids if identifier in records]

        return self._fresh(find)

    def why_no_hits(self, query: str, *, match_case: bool = False) -> list[str]:
        """For a search that found nothing: each filter, word or switch without which it would have."""
        return self._fresh(lambda: why_nothing(self._workspace.index, self._workspace.query(query, match_case)))

    def similar(self, record: Record | str) -> list[Record]:
        """The records nearest in meaning."""

        def find() -> list[Record]:
            self._embed_for_a_while()
            ids = by_meaning.similar(self._workspace, identifier)
            records = records_by_id(self._workspace.index, ids)
            return [records[identifier] for identifier in ids if identifier in records]

        identifier = self.show(record if isinstance(record, str) else record.id).id
        return self._fresh(find)

    def enable_meaning(
        self, model: Place | None = None, *, download: bool = False, messages: bool | None = None
    ) -> None:
        """Turn on search by meaning, with a model's folder or by downloading one, and embed all that is due."""
        folder = os.fspath(model) if model else None if download else self._workspace.settings.meaning().model
        if folder == "":
            raise MemdeskError("name a model's folder, or allow the download")
        by_meaning.turn_on(
            self._workspace, folder, self._workspace.settings.meaning().messages if messages is None else messages
        )
        self._fresh(lambda: by_meaning.catch_up(self._workspace, self._report))

    def disable_meaning(self) -> None:
        by_meaning.turn_off(self._workspace)

    def _embed_for_a_while(self) -> None:
        by_meaning.catch_up(self._workspace, self._report, _EMBEDDING_PATIENCE)
        self._notices = by_meaning.backlog(self._workspace)

    def show(self, id: str) -> Record:
        record = self._fresh(lambda: self._indexed(id))
        if record is None:
            raise NotFoundError(self._fate_of(id) or f"there is no record {id}")
        return record

    def edit(
        self, record: Record | str, *, text: str | None = None, set: Mapping[str, Any] | None = None
    ) -> Change | None:
        """Replace a record's text, or fields named by dotted paths. None if it already was so."""
        expected = self._expected(record)
        fields = expected.fields
        if text is not None and text != expected.text:
            fields = format_named(expected.format).with_text(expected, text)
        for path, value in (set or {}).items():
            fields = with_value(fields, _path_named(expected, path, fields), _as_stored(value, path))
        return self._apply([Update(expected, fields)])

    def new(
        self,
        store: Place,
        text: str,
        *,
        key: str | None = None,
        collection: str | None = None,
        role: str | None = None,
        user: str | None = None,
        kind: str | None = None,
    ) -> Change:
        """Add a record to a store, or make a topic note or a context file. The change's first record is the new one."""
        location = sourcing.location_of(store)
        self._fresh(lambda: None)
        request = collections.making_file(self._workspace, location, text)
        if request and (made := self._apply([request])):
            return made
        format_name = collections.format_of(self._workspace, location)
        if format_named(format_name).read_only:
            raise format_named(format_name).refusal(location)
        kinds = [template.kind for template in format_named(format_name).templates]
        if not kinds or (kind and kind not in kinds):
            raise InvalidEditError(f"{location} takes new records of these kinds: {', '.join(kinds) or 'none'}")
        request = Create(
            store=location,
            format=format_name,
            text=text,
            kind=Kind(kind) if kind else None,
            key=key,
            collection=collection,
            role=role,
            user=user,
        )
        change = self._apply([request])
        assert change is not None
        return change

    def delete(self, *records: Record | str) -> Change | None:
        """Delete records as one change. A tool call and its result go together."""
        return self._apply([Delete(self._expected(record)) for record in records])

    def clear(self, store: Place, collection: str | None = None, *, user: str | None = None) -> Change | None:
        """Delete every record of a collection, or of a user, as one change. A file stays, with its headings."""
        location = sourcing.location_of(store)
        return self.delete(*self._fresh(lambda: collections.members_now(self._workspace, location, collection, user)))

    def rename_file(self, store: Place, name: str, collection: str | None = None) -> Change | None:
        """Rename a topic note. In a database, `collection` says which."""
        location = sourcing.location_of(store)
        return self._apply(self._fresh(lambda: collections.renaming_file(self._workspace, location, collection, name)))

    def delete_file(self, store: Place, collection: str | None = None) -> Change | None:
        """Delete a topic note. In a database, `collection` says which."""
        location = sourcing.location_of(store)
        return self._apply(self._fresh(lambda: collections.deleting_file(self._workspace, location, collection)))

    def history(self, limit: int | None = None) -> list[Change]:
        """The changes made with Memdesk, newest first."""
        self._workspace.writer.recover(may_write=False)
        return self._workspace.journal.changes(min(limit or 0, 2**62))

    def undo(self, change: Change | int | None = None) -> Change:
        """Take a change back; by default the user's latest that is not yet undone."""
        number = change.id if isinstance(change, Change) else change
        undone = self._workspace.following_moves(lambda: self._workspace.writer.undo(number))
        self._workspace.catch_up(undone)
        return undone

    def redo(self) -> Change:
        """Take back the latest undo, unless the user has changed something since."""
        redone = self._workspace.following_moves(self._workspace.writer.redo)
        self._workspace.catch_up(redone)
        return redone

    def activity(self, limit: int | None = 50) -> list[Revision]:
        """What was stored, changed and removed, by the user or by another process, newest first."""
        revisions = self._workspace.revisions
        return self._fresh(lambda: revisions.by_id(revisions.latest_ids(min(limit or -1, 2**62))))

    def revert(self, *entries: int, with_the_rest: bool = False) -> Change | None:
        """Take back entries of the activity as one change; `with_the_rest`, all that was removed along with them."""
        return self._apply(self._fresh(lambda: reverting(self._workspace, entries, with_the_rest=with_the_rest)))

    def overwritten(self) -> list[Watch]:
        """The user's edits that another process overwrote. Only the window and `watch` apply them again unasked."""
        self._fresh(lambda: self._workspace.guard.review(reapply=False))
        return self._workspace.watches.noteworthy()

    def apply_again(self, *ids: str) -> list[Change]:
        return overwrites.apply_again(self._workspace, ids)

    def dismiss(self, *ids: str) -> None:
        """Let the store stay as it is now."""
        overwrites.dismiss(self._workspace, ids)

    def preview(
        self,
        store: Place,
        prompt: str | Sequence[str] = (),
        *,
        collection: str | None = None,
        user: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Preview:
        """What the agent would be given. `prompt` is one message, or the conversation so far."""
        location, messages = sourcing.location_of(store), [prompt] if isinstance(prompt, str) else list(prompt)
        found = self._fresh(
            lambda: previews.preview(self._workspace, location, messages, collection, user, settings or {})
        )
        names = [option.name for option in found.options]
        if unknown := [name for name in settings or () if name not in names]:
            raise NotFoundError(f"there is no setting {unknown[0]} here; there are: {', '.join(names) or 'none'}")
        return found

    def insights(self, folder: Place, user: str = "default") -> Insights:
        """Compute insights from the memory under a folder, which becomes a source if it is in none."""
        location = insights.check_folder(folder)
        insights.cover(self._workspace, location)
        return self._fresh(lambda: insights.compute(self._workspace, location, user, self._report))

    def write_insights(self, found: Insights) -> Change | None:
        return insights.write(self._workspace, found)

    def expired(self, days: int | None = None) -> list[Record]:
        """The discoveries that have gone unused for so many days, and are not pinned."""
        return [found.record for found in self._fresh(lambda: upkeep.expired(self._workspace, days))]

    def pin(self, *records: Record | str, pinned: bool = True) -> None:
        """A pinned discovery never expires. A pinned message's session is kept when its agent deletes the file."""
        ids = [self._expected(record).id for record in records]
        self._workspace.set_tag(ids, PINNED, pinned)

    def summary(
        self,
        store: Place,
        collection: str | None = None,
        *,
        pin_count: int = PIN_COUNT,
        recent_count: int = RECENT_COUNT,
        offline: bool = False,
    ) -> Summary:
        """Propose a summary of a session's middle. It is by the model that the user has set, unless `offline`."""
        location, keep = sourcing.location_of(store), (pin_count, recent_count)
        return self._fresh(lambda: upkeep.summary(self._workspace, location, collection, keep, offline, self._report))

    def write_summary(self, summary: Summary) -> Change | None:
        return upkeep.summarise(self._workspace, summary)

    def proposals(self, store: Place, collection: str | None = None, *, offline: bool = False) -> list[Proposal]:
        """Facts of a session that no note, fact or entry holds yet."""
        location = sourcing.location_of(store)
        return self._fresh(lambda: upkeep.proposals(self._workspace, location, collection, offline, self._report))

    def check(self) -> list[Finding]:
        """The findings of every check, without those that the user dismissed in the window."""
        return self._fresh(lambda: checks.findings(self._workspace, self._report))

    def export(
        self,
        target: Place,
        query: str = "",
        *,
        form: str | None = None,
        redact: bool = False,
        words: Sequence[str] = (),
    ) -> str:
        """Write the query's hits to a file, or their whole stores to a bundle. Returns a sentence on what it did."""
        workspace, form = self._workspace, exporting.form_of(target, form)
        hidden = [*workspace.settings.redacted_words(), *words] if redact or words else None
        ids = self._fresh(lambda: search(workspace.index, workspace.query(query), None).ids if query.strip() else None)
        return exporting.export(workspace, target, ids, form, hidden, self._report)

    def restore(self, bundle: Place, folder: Place) -> list[str]:
        """Unpack a bundle into a folder, overwriting nothing, and return the files' paths."""
        root = Path(sourcing.location_of(folder))
        return [str(root / entry["path"]) for entry in unpack(Path(sourcing.location_of(bundle)), root)["files"]]

    def settings(
        self,
        *,
        keep_mb: float | None = None,
        reapply: Mapping[str, bool] | None = None,
        expiry_days: int | None = None,
        expire: Mapping[str, bool] | None = None,
        weekly_insights: Mapping[tuple[str, str], bool] | None = None,
        model: tuple[str, str] | None = None,
        model_timeout: float | None = None,
    ) -> dict[str, Any]:
        """Change the settings that are given, and return them all. If one is refused, none changes.

        `reapply` and `expire` are by store, `weekly_insights` by folder and user, and `model` is a URL and a name.
        """
        workspace = self._workspace
        change = partial(
            change_settings,
            workspace,
            keep_mb=keep_mb,
            reapply=reapply,
            expiry_days=expiry_days,
            expire=expire,
            weekly_insights=weekly_insights,
            model=model,
            model_timeout=model_timeout,
        )
        if reapply or expire:  # their stores are looked up in the index
            self._fresh(change)
        else:
            change()
        chores = workspace.schedules.all()
        return {
            "keep_mb": workspace.settings.kept_mb(),
            "never_reapplied": workspace.settings.never_reapplied(),
            "expiry_days": workspace.settings.expiry_days(),
            "expire": [chore.place for chore in chores if chore.task is Task.EXPIRY],
            "weekly_insights": [[chore.place, chore.user] for chore in chores if chore.task is Task.INSIGHTS],
            "model": asdict(workspace.settings.endpoint()),
        }

    def _fresh(self, question: Callable[[], T]) -> T:
        def answer() -> T:
            self._behind = self._workspace.refresh(self._report)
            return question()

        return self._workspace.despite_damage(answer)

    def _indexed(self, identifier: str) -> Record | None:
        return records_by_id(self._workspace.index, [identifier]).get(identifier)

    def _expected(self, record: Record | str) -> Record:
        """An id stands for the record as Memdesk last showed it, so the index is asked before it is refreshed."""
        if isinstance(record, Record):
            return record
        found = self._workspace.despite_damage(lambda: self._indexed(record)) or self._fresh(
            lambda: self._indexed(record)
        )
        if found:
            return found
        if fate := self._fate_of(record):
            raise ConflictError(f"{fate}; nothing was written")
        raise NotFoundError(f"there is no record {record}")

    def _fate_of(self, identifier: str) -> str | None:
        identifier = printable(identifier)
        if step := self._workspace.revisions.last_step_from(identifier):
            fate = f"has been rewritten, and is now {step.after.id}" if step.after else "has been deleted"
            return f"record {identifier} {fate}"
        if self._workspace.revisions.renumbered(identifier):
            return f"record {identifier} cannot be told from others that read the same; search for it again"
        return None

    def _apply(self, edits: list[Edit]) -> Change | None:
        try:
            change = self._workspace.writer.apply(edits)
        except ConflictError:
            self._fresh(lambda: None)  # so that a second try starts from what is there now
            raise
        self._workspace.catch_up(change)
        return change


def _path_named(record: Record, name: str, fields: Fields) -> FieldPath:
    """A stored path, or else a field by the name that the window and the record's text give it."""
    store_format = format_named(record.format)
    if name not in fields:
        if labelled := [field.path for field in store_format.form(record) if field.label == name]:
            return labelled[0]
        if "." not in name and (path := store_format.new_field(record, name)):
            return path
    return parse_path(name, fields)


def _as_stored(value: Any, path: str) -> Any:
    try:
        return json.loads(json.dumps(value))
    except (TypeError, ValueError) as error:
        raise InvalidEditError(f"the value for {path} cannot be stored as JSON: {error}") from error
