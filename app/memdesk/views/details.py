"""What the detail pane shows for a row."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from memdesk.features.activity_groups import is_group
from memdesk.features.feature import Feature
from memdesk.features.recall import unseen_lines
from memdesk.features.sessions.summaries import max_messages_of
from memdesk.features.sources import with_notice
from memdesk.formats.chat.checkpoints import Checkpoints, is_checkpoint
from memdesk.formats.notes import NoteFiles
from memdesk.formats.recall import has_window
from memdesk.frameworks.all import registry
from memdesk.index.lookup import CollectionSummary, collections_by_id, count_before, members, note_at
from memdesk.index.query import phrase_query
from memdesk.index.search import hits_within
from memdesk.model.changes import Revision
from memdesk.model.errors import StoreError
from memdesk.model.id_list import IdList
from memdesk.model.records import Part, Record, Shape, clip, collection_id, is_collection_id
from memdesk.model.review import Annotation
from memdesk.model.stores import Store
from memdesk.model.values import pretty, printable
from memdesk.text.diffs import diff_of
from memdesk.views.activity import group_of
from memdesk.views.comparisons import comparison_of
from memdesk.views.listings import current_version
from memdesk.views.markdown import as_code_html, render_document, to_html
from memdesk.views.pages import (
    LONGEST_RENDERED,
    MESSAGES_A_PAGE,
    RETRIEVAL,
    REVISION,
    Comparison,
    ConversationPage,
    Edited,
    GonePage,
    GroupShown,
    Heading,
    Message,
    Page,
    RecordPage,
    Rendering,
    RetrievalPage,
    RevisionEntry,
    RevisionPage,
    TextPage,
    Usage,
)
from memdesk.views.retrievals import retrieval_page, usage_of
from memdesk.views.rows import action_of, framework_of_group, who_made
from memdesk.workspace.workspace import Workspace
from memdesk.writing.transaction import BYTES

_LONGEST_MESSAGE = 8000
# Which messages the agent is given is worked out from the whole session, and past this size that takes seconds.
_MOST_DRAWN = 10_000
_REVISIONS_SHOWN, _SHOWN_OF_GROUP = 30, 5
_MOST_SHADED = 200


class DetailsView(Feature):
    def page(self, identifier: str, offset: int | None, size: int = MESSAGES_A_PAGE) -> Page:
        return _open_page(self._workspace, identifier, offset, size)

    def messages_with(self, session: str, text: str) -> IdList:
        """In the session's order."""
        return IdList(hits_within(self._workspace.index, session, phrase_query(text)))

    def note_at(self, file: str, line: int) -> Record | None:
        return note_at(self._workspace.index, file, line)

    def history(self, identifier: str) -> list[RevisionEntry]:
        return _history_of(self._workspace, identifier)

    def usage(self, page: str, focus: str | None) -> Usage:
        return usage_of(self._workspace, page, focus)

    def comparison(self, ids: Sequence[str]) -> Comparison:
        return comparison_of(self._workspace, ids)

    def record(self, identifier: str) -> Record | None:
        """The whole record, for a message of which the page has only the start."""
        return self._workspace.record(identifier)

    def rendered_file(self, text: str, store: str, collection: str) -> Rendering:
        unseen = unseen_lines(self._workspace, store, collection, text) if len(text) < LONGEST_RENDERED else []
        return replace(render_document(text), unseen=unseen[:_MOST_SHADED])

    def html(self, markdown: str) -> str:
        return to_html(markdown)


def _open_page(workspace: Workspace, identifier: str, offset: int | None, size: int) -> Page:
    """A message opens in its session and a note in its file. Of a session, `offset` and `size` pick the messages."""
    if is_group(identifier):
        return _group_page(workspace, identifier)
    if identifier.startswith(RETRIEVAL):
        return retrieval_page(workspace, identifier)
    if identifier.startswith(REVISION):
        found = workspace.revisions.by_id([int(identifier.removeprefix(REVISION))])
        if not found:
            return GonePage(identifier, [])
        return RevisionPage(found[0].step.record.label, found[0].step.record.store, _entries(workspace, found))
    record = None if is_collection_id(identifier) else current_version(workspace, identifier)
    group_id = collection_id(record.store, record.collection) if record else identifier
    group = collections_by_id(workspace.index, [group_id]).get(group_id)
    store = next(iter(workspace.catalog.stores(group.store)), None) if group else None
    if group is None or store is None:
        return GonePage(identifier, _history_of(workspace, identifier))
    store = replace(store, read_only=registry.named(store.format).why_read_only(store.location))
    if record and group.shape is Shape.RECORDS:
        store_format = registry.named(record.format)
        heading = _heading(workspace, record.id, record.label, store, group)
        takes_new_fields = store_format.new_field(record, "") is not None
        return RecordPage(heading, record, store_format.form(record), takes_new_fields)
    heading = _heading(workspace, group.id, group.title, store, group)
    if group.shape is Shape.TEXT:
        return _text_page(workspace, heading, group, record)
    return _conversation_page(workspace, heading, group, record, offset, size)


def _group_page(workspace: Workspace, identifier: str) -> Page:
    if (group := group_of(workspace, identifier)) is None:
        return GonePage(identifier, [])
    if group.retrievals:
        latest = retrieval_page(workspace, f"{RETRIEVAL}{group.retrievals[0]}")
        shown = GroupShown(identifier, len(group.retrievals), 1)
        return replace(latest, group=shown) if isinstance(latest, RetrievalPage) else latest
    entries = _entries(workspace, workspace.revisions.by_id(group.entries[:_SHOWN_OF_GROUP]))
    shown = GroupShown(identifier, len(group.entries), len(entries))
    return RevisionPage(group.summary, ", ".join(group.stores[:3]), entries, group=shown)


def _history_of(workspace: Workspace, identifier: str) -> list[RevisionEntry]:
    return _entries(workspace, workspace.revisions.of(identifier, _REVISIONS_SHOWN))


def _entries(workspace: Workspace, revisions: list[Revision]) -> list[RevisionEntry]:
    undone = workspace.journal.undone_among([revision.change for revision in revisions if revision.change])
    return [
        RevisionEntry(
            id=revision.id,
            time=revision.time,
            who=who_made(revision),
            action=action_of(revision),
            label=revision.step.record.label,
            record_id=revision.step.record.id,
            diff=diff_of(revision.step),
            restorable=revision.step.before is not None and revision.step.record.collection != BYTES,
            removed_together=_removed_together(workspace, revision),
            undoable=revision.change if revision.change not in undone else None,
        )
        for revision in revisions
    ]


def _removed_together(workspace: Workspace, revision: Revision) -> int:
    """How many records another process removed in the same write. 0 for any other entry."""
    return 0 if revision.step.after or revision.change else workspace.revisions.count_removed_with(revision)


def _heading(workspace: Workspace, identifier: str, title: str, store: Store, group: CollectionSummary) -> Heading:
    last = workspace.revisions.latest(identifier)
    edited = Edited(last.origin, who_made(last).partition(" (")[0].lower(), last.time) if last else None
    return Heading(
        identifier,
        title,
        framework_of_group(workspace, group),
        with_notice(store),
        group.name,
        clip(group.title, 40),
        group.user,
        edited,
        workspace.tags.annotations([identifier]).get(identifier, Annotation()),
        workspace.uses.times([identifier]).get(identifier, 0),
        store.format in registry and registry[store.format].has_vectors,
    )


def _text_page(workspace: Workspace, heading: Heading, group: CollectionSummary, focus: Record | None) -> TextPage:
    with suppress(StoreError), registry.named(group.format).open(group.store) as document:
        if (whole := document.whole(group.name)) and not (document.backing.unsettled and heading.store.problem):
            found = document.find([focus])[0] if focus else None
            return TextPage(
                heading,
                whole,
                found,
                isinstance(document.format, NoteFiles) and document.format.why_fixed(whole) is None,
                readable=True,
            )
    text = "\n".join(record.extra.get("marker", "") + record.text for record in members(workspace.index, group.id))
    stand_in = Record(
        id=group.id,
        kind=group.kind,
        format=group.format,
        store=group.store,
        collection=group.name,
        text=text,
        fields={"text": text},
        part=Part.WHOLE,
    )
    return TextPage(heading, stand_in, None, removable=False, readable=False)


def _conversation_page(
    workspace: Workspace,
    heading: Heading,
    group: CollectionSummary,
    focus: Record | None,
    offset: int | None,
    size: int,
) -> ConversationPage:
    last_page = max(0, group.size - size)
    if offset is None:
        offset = count_before(workspace.index, group.id, focus.position) - MESSAGES_A_PAGE // 3 if focus else last_page
    offset = max(0, min(offset, last_page))
    # More near the end, so that what the agent adds while that is in view joins the messages that are loaded.
    limit = size + (MESSAGES_A_PAGE if group.size - offset <= size + MESSAGES_A_PAGE else 0)
    records = members(workspace.index, group.id, offset=offset, limit=limit)
    most = max_messages_of(workspace, group.store)
    store_format = registry.named(group.format)
    return ConversationPage(
        heading,
        [_message(record, number) for number, record in enumerate(records, offset + 1)],
        offset,
        group.size,
        focus.id if focus else None,
        has_window(store_format) and group.size <= _MOST_DRAWN,
        group.size > most and not is_checkpoint(store_format),
        isinstance(store_format, Checkpoints),
        is_checkpoint(store_format),
    )


def _speaker_of(record: Record) -> str:
    """The name in a message's fields, or in the object among them that is the message. A tool's is no speaker's."""
    holders = (record.fields, *(value for value in record.fields.values() if isinstance(value, dict)))
    names = (holder.get(key) for holder in holders if "role" in holder for key in ("name", "speaker"))
    is_said = record.part is Part.PLAIN and record.role != "tool"
    return next((clip(printable(name), 40) for name in names if isinstance(name, str) and is_said), "")


def _message(record: Record, number: int) -> Message:
    speaker = _speaker_of(record)
    text = record.text[:_LONGEST_MESSAGE]
    cut = len(text) < len(record.text)
    if cut:  # the window asks for the rest when it needs it
        record = replace(record, text=text, fields={})
    if record.part in (Part.CALL, Part.RESULT, Part.OTHER):
        with suppress(ValueError, RecursionError):
            text = pretty(json.loads(text))
        return Message(record, as_code_html(text), cut, number, speaker)
    return Message(record, to_html(text), cut, number, speaker)
