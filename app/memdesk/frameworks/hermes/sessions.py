"""Hermes's state.db. It is only read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC
from functools import cached_property
from pathlib import Path
from typing import Any

from memdesk.formats.chat.messages import Seen, describe
from memdesk.formats.chat.session_databases import SessionsDocument, SessionsFormat, SessionsMedium, text_in
from memdesk.formats.format import Match
from memdesk.formats.pieces import Piece, row_pieces
from memdesk.formats.probe import Probe
from memdesk.frameworks.hermes.memory import FRAMEWORK, RULE, root
from memdesk.model.errors import StoreError
from memdesk.model.records import Collection, Kind, Part, Record, Shape, clip
from memdesk.model.values import container_in, printable, shown
from memdesk.storage.databases.database import Database
from memdesk.storage.databases.tables import Row, has_tables

_NEEDED = {
    "sessions": ("id", "source", "user_id", "system_prompt", "started_at"),
    "messages": ("id", "session_id", "role", "content", "tool_call_id", "tool_calls", "timestamp"),
}
# Not a session's model_config or billing_base_url, which can hold a key.
_READ = {
    "sessions": (*_NEEDED["sessions"], "title", "model", "parent_session_id"),
    "messages": (*_NEEDED["messages"], "tool_name", "reasoning", "api_content", "active", "compacted"),
}
_JSON_MARK = "\0json:"
_BLOCK_HEAD = re.compile(rf"{RULE}\n(.+) \[\d+% — ([\d,]+)/[\d,]+ chars\]\n{RULE}\n")


class HermesSessions(SessionsFormat):
    name = "hermes-sessions"
    framework = FRAMEWORK
    medium = SessionsMedium(_READ)
    unshown_fields = ("reasoning", "api_content")

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(FRAMEWORK, root() / "state.db")]

    def detect(self, probe: Probe) -> Match:
        return Match.CERTAIN if has_tables(probe.tables, _NEEDED) else Match.NO

    def parse(self, backing: Database) -> StateDocument:
        if not has_tables(backing.tables, _NEEDED):
            raise StoreError(backing.location, "has no tables of Hermes's sessions" if backing.tables else "is empty")
        return StateDocument(self, backing)


class StateDocument(SessionsDocument):
    def pieces(self) -> list[Piece]:
        # A session's row is long, and changes with each message.
        frozen = row_pieces(self.backing, "sessions", self._frozen_memory, size=16)
        return [*frozen, *row_pieces(self.backing, "messages", self._message)]

    def _frozen_memory(self, row: Row) -> Iterator[Record]:
        """Each session keeps its system prompt, and in that the memory files as they were at its start."""
        prompt = shown(row["system_prompt"] or "")
        for number, head in enumerate(_BLOCK_HEAD.finditer(prompt)):
            text = prompt[head.end() :][: int(head[2].replace(",", "") or 0)]
            yield self.record(
                Kind.MESSAGE,
                shown(row["id"]),
                f"memory {number}",
                **Seen("system", Part.OTHER, head[1], text)._asdict(),
                time=self.time(row["started_at"], f"the session {row['id']}", zone=UTC),
                notice="The memory as it was at this session's start. Resuming the session gives the agent this again",
                fields={"text": text},
            )

    def _message(self, row: Row) -> Iterator[Record]:
        fields = {name: row[name] for name in _READ["messages"] if isinstance(row.get(name), str | int | float)}
        if isinstance(content := fields.get("content"), str) and content.startswith(_JSON_MARK):
            fields["content"] = container_in(content.removeprefix(_JSON_MARK)) or content
        if isinstance(calls := fields.get("tool_calls"), str):
            fields["tool_calls"] = container_in(calls) or calls
        seen = describe(shown(row["role"]), text_in(fields.get("content")), fields)
        yield self.record(
            Kind.MESSAGE,
            shown(row["session_id"]),
            shown(row["id"]),
            **seen._replace(title=seen.title or shown(fields.get("tool_name", "")))._asdict(),
            time=self.time(row["timestamp"], f"the message {row['id']}", zone=UTC),
            position=row["id"] if isinstance(row["id"], int) else 0,
            notice="Hermes has compacted or rewound this, and no longer sends it" if row.get("active") == 0 else "",
            fields=fields,
        )

    def _first_prompt(self, session: str) -> str:
        row = next(self.backing.rows("messages", session_id=session, role="user"), None)
        return clip(next(self._message(row)).text, 80) if row else ""

    @cached_property
    def _sessions(self) -> dict[str, tuple[Any, Any]]:
        return {shown(row["id"]): (row.get("title"), row["user_id"]) for row in self.backing.rows("sessions")}

    def collection(self, name: str) -> Collection:
        title, user = (printable(shown(each or "")) for each in self._sessions.get(name, ("", "")))
        return Collection(
            name, Kind.MESSAGE, title or self._first_prompt(name) or name, Shape.CONVERSATION, user or None
        )
