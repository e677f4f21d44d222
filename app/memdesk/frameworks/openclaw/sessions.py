"""An OpenClaw agent's database. Only its transcripts are read or copied: it also holds credentials."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from typing import Any

from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.session_databases import SessionsDocument, SessionsFormat, SessionsMedium, text_in
from memdesk.formats.format import Match
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.probe import Probe
from memdesk.frameworks.openclaw.memory import FRAMEWORK
from memdesk.model.errors import StoreError
from memdesk.model.records import Collection, Kind, Part, Record, Shape, clip
from memdesk.model.values import Fields, object_in, printable, shown
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import Row, has_tables
from memdesk.storage.files import zstandard

_EVENTS, _WINDOWS = "transcript_events", "session_windows"
_NEEDED = {_EVENTS: ("session_id", "seq", "event_json", "created_at"), _WINDOWS: ("session_id", "session_key")}
_MOST_PARTS = 64


def _event_in(location: str, row: Row) -> Any:
    """The event's JSON. A large one is packed. None if it cannot be unpacked."""
    if row["event_json"] is None and isinstance(row.get("event_zstd"), bytes):
        with suppress(StoreError):
            return zstandard.unpacked(location, row["event_zstd"]).decode(errors="replace")
    return row["event_json"]


def _parts_of(event: Fields) -> list[tuple[Seen, Fields]]:
    """How each part of an event reads, with its fields. Bookkeeping has none."""
    if isinstance(event.get("summary"), str):
        return [(Seen("system", Part.SUMMARY, text=event["summary"]), event)]
    if event.get("type") == "custom_message":
        return [(Seen("system", Part.OTHER, "injected text", text_in(event.get("content"))), event)]
    if not isinstance(message := event.get("message"), dict):
        return []
    role, content = shown(message.get("role", "")), message.get("content")
    if role == "toolResult":
        name, call = shown(message.get("toolName", "")), shown(message.get("toolCallId", ""))
        return [(Seen("tool", Part.RESULT, name, text_in(content), call), message)]
    if not (isinstance(content, list) and content):
        return [(Seen(role, text=text_in(content or message.get("errorMessage"))), message)]
    return [(_block(role, block), {**message, "content": [block]}) for block in content]


def _block(role: str, block: Any) -> Seen:
    kind = block.get("type") if isinstance(block, dict) else None
    if kind == "toolCall":
        name, arguments, call = (shown(block.get(each, "")) for each in ("name", "arguments", "id"))
        return Seen(role, Part.CALL, name, arguments, call)
    if kind == "thinking":
        return Seen(role, Part.REASONING, text=shown(block.get("thinking", "")))
    return Seen(role, text=text_in(block))


class _EventsMedium(SessionsMedium):
    def plain(self, location: str, row: Row) -> Row:
        return {**row, "event_json": _event_in(location, row)} if "event_json" in row else row


class OpenClawSessions(SessionsFormat):
    name = "openclaw-sessions"
    framework = FRAMEWORK
    medium = _EventsMedium({**_NEEDED, _WINDOWS: (*_NEEDED[_WINDOWS], "display_name", "model")})

    def detect(self, probe: Probe) -> Match:
        """By its name too, so that a database of another version is never taken for a format that is copied whole."""
        return Match.CERTAIN if has_tables(probe.tables, _NEEDED) or probe.name == "openclaw-agent.sqlite" else Match.NO

    def parse(self, backing: Database) -> EventsDocument:
        if not has_tables(backing.tables, _NEEDED):
            raise StoreError(backing.location, "has no transcripts in a form that Memdesk knows")
        return EventsDocument(self, backing)


class EventsDocument(SessionsDocument):
    def pieces(self) -> list[Piece]:
        return row_pieces(self.backing, _EVENTS, self._read, size=128)

    def _read(self, row: Row) -> Iterator[Record]:
        session, where = shown(row["session_id"]), f"the event {row['seq']} of {row['session_id']}"
        event = object_in(_event_in(self.location, row))
        if event is None or not isinstance(row["seq"], int):
            self.warn(f"{where} is damaged, and was skipped")
            return
        for place, (seen, fields) in enumerate(_parts_of(event)):
            yield self.record(
                Kind.MESSAGE,
                session,
                f"{row['seq']} {place}",
                **seen._asdict(),
                time=self.time(event.get("timestamp"), where, zone=UTC),
                position=row["seq"] * _MOST_PARTS + min(place, _MOST_PARTS - 1),
                fields=fields,
            )

    def collection(self, name: str) -> Collection:
        window = next(self.backing.rows(_WINDOWS, session_id=name), {})
        opening = (record for row in self.backing.rows(_EVENTS, session_id=name) for record in self._read(row))
        title = window.get("display_name") or next((r.text for r in opening if r.role == "user" and r.text), None)
        title = clip(printable(shown(title or window.get("session_key") or name)), 80)
        return Collection(name, Kind.MESSAGE, title, Shape.CONVERSATION)
