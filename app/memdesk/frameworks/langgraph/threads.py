"""LangGraph's checkpoints. The newest of each thread is a session, and an edit changes that one in place."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from memdesk.formats.chat.messages import SUMMARY_OPENING
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.chat.transcripts import Transcript
from memdesk.formats.conversations import ConversationsDocument
from memdesk.formats.pieces import Piece, digest_of
from memdesk.formats.recall import Recall
from memdesk.formats.tenants import Layout, Tenant
from memdesk.frameworks.langgraph import deltas, messages, older, values
from memdesk.frameworks.langgraph.savers import CHECKPOINTS, Checkpoint, Saver, newest_ids, newest_row, saver_in
from memdesk.frameworks.langgraph.values import UnreadableError
from memdesk.model.changes import Create, Edit, Restore, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question, replayed
from memdesk.model.records import Collection, Kind, Record, Shape
from memdesk.model.values import Fields, same
from memdesk.storage.backing import Patch
from memdesk.storage.copies import Changer
from memdesk.storage.databases.postgres import Postgres
from memdesk.storage.databases.tables import Tables
from memdesk.storage.finding import TextFinder
from memdesk.storage.message_packs import extension_in

# LangGraph runs a graph through channels whose names start like this. They are not the application's state.
_INTERNAL = ("__", "branch:", "join:", "start:")
_SECONDS_A_TRANSACTION = 0.1  # so that an agent never waits long
_REBUILT = (
    "This is put together from the writes to a DeltaChannel, as LangGraph's reducer for messages would. "
    "Your application's own reducer may do otherwise"
)


class ThreadTables(Tenant, Summaries):
    framework = "LangGraph"
    templates: tuple[Template, ...] = (Template(Kind.MESSAGE, "Message", collection="Thread", roles=messages.ROLES),)

    def tables_in(self, layout: Layout) -> list[str]:
        saver = saver_in(layout)
        return list(dict.fromkeys([CHECKPOINTS, *saver.packed])) if saver else []

    def owns(self, record: Record) -> bool:
        """Another framework's session may be named like a thread."""
        return super().owns(record) and "shell" in record.extra

    def parse(self, backing: Tables) -> ThreadsDocument:
        return ThreadsDocument(self, backing)

    def with_text(self, record: Record, text: str) -> Fields:
        return record.fields if text == record.text else messages.with_text(record, text)

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        is_known = "type" in fields or "value" in fields or fields.get("role") in (*messages.ROLES, "tool")
        return messages.faults(fields) if is_known else [f"role must be one of {', '.join(messages.ROLES)} or tool"]

    def conversation_id(self, collection: str) -> str:
        return collection.removeprefix(self.lead)

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        entry = messages.new_entry("system", SUMMARY_OPENING + text, middle[0].extra["shell"])
        extra = {**middle[0].extra, "shell": {**entry, "parts": []}}
        return Restore(replace(middle[0], fields=entry["parts"][0], role="system", extra=extra))

    def is_sound(self, backing: Tables, patch: Patch, steps: Sequence[Step]) -> bool:
        """Whether the threads now show the steps. They do not if the agent has since saved a newer checkpoint."""
        threads = {step.record.collection.removeprefix(self.lead) for step in steps}
        removed = [cell.before for cell in patch if cell.place[0] == CHECKPOINTS and cell.after is None]
        if any(newest_ids(backing, thread_id=row["thread_id"]) for row in removed if row["thread_id"] in threads):
            return False
        now = {record.id: record for name in threads for record in self.parse(backing).read(self.lead + name).records}
        kept = {step.after.id for step in steps if step.after}

        def holds(step: Step) -> bool:
            if step.after:
                return step.after.id in now and same(now[step.after.id].fields, step.after.fields)
            return step.record.id in kept or step.record.id not in now

        return all(map(holds, steps))

    def change_copy(self, copy: Tables, change: Changer) -> None:
        saver, change = _saver(copy), older.remembering(change)
        for table, row in older.rows_of(copy, saver):
            older.rewrite(copy, saver, table, row, change)
            if older.is_stuck(saver, table, row, change):
                raise StoreError(copy.location, "has such a text in a pickle of LangGraph's, which cannot be changed")

    def older_places(self, backing: Tables, finder: TextFinder) -> list[str]:
        return older.places(backing, _saver(backing), finder)

    def forget_in_older(
        self, backing: Tables, finder: TextFinder, writing: Callable[[], AbstractContextManager[Tables]]
    ) -> bool:
        saver, change, has_written = _saver(backing), older.remembering(finder.replace_in_json), False
        places = deque(
            place for place, storage in older.holders(backing, saver, finder) if storage is older.Storage.PLAIN
        )
        while places:
            with writing() as database:
                deadline = time.monotonic() + _SECONDS_A_TRANSACTION
                while places and time.monotonic() < deadline:
                    table, rowid = places.popleft()
                    if row := database.row(table, rowid):
                        has_written |= older.rewrite(database, saver, table, row, change)
                database.commit(lambda _: "")
        return has_written


def _saver(database: Tables) -> Saver:
    saver = saver_in(database.tables)
    assert saver is not None
    return saver


class _Thread(messages.State):
    """The state in a thread's newest checkpoint."""

    def __init__(self, document: ThreadsDocument, name: str, checkpoint: Checkpoint | None) -> None:
        """`checkpoint` is None if it cannot be read."""
        self.checkpoint = checkpoint
        self.unread: set[str] = set()
        self.rebuilt: dict[str, list[deltas.Item]] = {}
        entries = []
        channels = checkpoint.channels if checkpoint else ()
        for channel in channels:
            if channel.startswith(_INTERNAL):
                continue
            try:
                entries += self._entries(channel)
            except UnreadableError as error:
                self.unread.add(channel)
                document.warn(f"“{channel}” in {name} was skipped: it {error}")
        # The conversation comes last, so that a new message is at the end.
        entries.sort(key=lambda entry: (entry["form"] != "state", entry["channel"] == messages.MESSAGES))
        self._stored = entries
        super().__init__(document, name, entries)

    def _entries(self, channel: str) -> list[Fields]:
        assert self.checkpoint is not None
        if channel not in self.checkpoint.rebuilt:
            try:
                value = self.checkpoint.value(channel)
            except KeyError:
                return []
            if (code := extension_in(value)[0]) == values.TRANSCRIPT:
                raise UnreadableError("only points to a transcript, which Memdesk does not read")
            if code != values.SNAPSHOT:
                return messages.entries_of(channel, value)
        self.rebuilt[channel] = deltas.items_of(self.checkpoint, channel)
        return [messages.entry_of(channel, item.value) for item in self.rebuilt[channel]]

    def _read(self) -> None:
        super()._read()
        self.records = [
            replace(record, notice=_REBUILT) if entry["channel"] in self.rebuilt else record
            for record, entry in zip(self.records, self.messages, strict=True)
        ]

    def save(self) -> None:
        old, new = messages.state_of(self._stored), messages.state_of(self.messages)
        lists = {entry["channel"] for entry in self._stored if entry["form"] != "state"}
        new = {channel: [] for channel in lists} | new
        changed = {channel: value for channel, value in new.items() if repr(value) != repr(old.get(channel, ...))}
        if self.checkpoint is None or self.unread & changed.keys():
            raise InvalidEditError(f"{self._collection} cannot be read, so it is not written over")
        for channel in self.rebuilt.keys() & changed.keys():
            self._save_in_writes(self.rebuilt[channel], changed.pop(channel))
        self.checkpoint.save(changed, old.keys() - new.keys())
        self._stored = self.messages

    def _save_in_writes(self, items: Sequence[deltas.Item], new: Sequence[Any]) -> None:
        if len(new) != len(items):
            raise InvalidEditError(
                "this thread is in a DeltaChannel, which only your application's reducer can put together: "
                "a message can be edited, but none added or deleted"
            )
        for item, value in zip(items, new, strict=True):
            if repr(value) != repr(item.value):
                item.stage(value)


class ThreadsDocument(ConversationsDocument[Tables], Recall):
    def __init__(self, owner: ThreadTables, backing: Tables) -> None:
        super().__init__(owner, backing)
        self._lead, self._saver = owner.lead, _saver(backing)
        self._times: dict[str, datetime | None] = {}

    def names(self) -> list[str]:
        return [f"{self._lead}{thread}" for thread in newest_ids(self.backing)]

    def name_for(self, collection: str) -> str:
        return self._lead + collection.removeprefix(self._lead)

    def read(self, name: str) -> _Thread:
        thread = name.removeprefix(self._lead)
        row = newest_row(self.backing, thread)
        if row is None:
            return _Thread(self, name, Checkpoint.first(self.backing, self._saver, thread))
        try:
            checkpoint = Checkpoint.read(self.backing, self._saver, row)
        except UnreadableError as error:
            self.warn(f"{name} was skipped: its newest checkpoint {error}")
            return _Thread(self, name, None)
        self._times[name] = self.time(checkpoint.body.get("ts"), name, zone=UTC)
        return _Thread(self, name, checkpoint)

    def write(self, name: str, transcript: Transcript) -> None:
        assert isinstance(transcript, _Thread)
        transcript.save()

    def pieces(self) -> list[Piece]:
        def records(thread: str) -> list[Record]:
            return self.read(f"{self._lead}{thread}").records

        server = self.backing if isinstance(self.backing, Postgres) else None
        # A server digests each thread's rows itself, so they need not be fetched.
        marks = [server.marks_by(table, "thread_id") for table in {CHECKPOINTS, *self._saver.packed} if server]

        def digest(thread: str) -> str:
            state = sorted(each.get(thread, "") for each in marks) if server else self._rows_that_matter(thread)
            return digest_of(repr((self._lead, thread, state)).encode())

        threads = dict.fromkeys(thread for each in marks for thread in each) if server else newest_ids(self.backing)
        # No piece stands alone: a new record may be an old one that has been edited, if it has no id.
        return [
            Piece(partial(digest, thread), partial(records, thread), stands_alone=False) for thread in sorted(threads)
        ]

    def _rows_that_matter(self, thread: str) -> list[Any]:
        """What a thread's records depend on: its newest checkpoint, or all its rows if values are kept elsewhere."""
        row = newest_row(self.backing, thread)
        if row is None:
            return []
        with suppress(TypeError):
            if not self._saver.has_blobs and b"delta_snapshot" not in row["metadata"]:
                return [digest_of(row["checkpoint"]), row["type"]]
        return [row, *(each for table in self._saver.packed for each in self.backing.rows(table, thread_id=thread))]

    def collection(self, name: str) -> Collection:
        title = name.removeprefix(self._lead)
        return Collection(name, Kind.MESSAGE, title, Shape.CONVERSATION, time=self._times.get(name))

    def new_message(self, name: str, request: Create) -> Fields:
        entries = self.conversation(name).messages
        last = next((entry for entry in reversed(entries) if entry["form"] in ("object", "map")), None)
        entry = messages.new_entry(request.role or "user", request.text, last)
        values.dump(entry)
        return entry

    def preview(self, question: Question) -> Preview:
        thread = self.conversation(question.collection or "")
        assert isinstance(thread, _Thread)
        if thread.checkpoint is None or thread.unread:
            return Preview(notes=["Only LangGraph can read all of this thread."], unknown="a part cannot be read")
        note = "The graph's nodes are given all of this. Any trimming for the model is in your application's code."
        return replayed(thread.records, note, *([_REBUILT + "."] if thread.rebuilt else []))
