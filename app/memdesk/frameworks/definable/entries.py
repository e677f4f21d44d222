"""A Definable entry, whichever store holds it: a message, a summary, or an extracted fact (an atom)."""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cached_property
from typing import Any

from memdesk.formats.chat import messages as chat_messages
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.document import B, Document
from memdesk.formats.format import Format
from memdesk.formats.recall import Recall, RecallRules
from memdesk.frameworks.definable.recall import history_of
from memdesk.model.changes import Create, Edit, Restore, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, FormField, Kind, Part, Record, Shape, digest
from memdesk.model.values import FieldPath, Fields, is_number, parse_object, shown, value_at, with_value

# An entry may have its text in all these places. Definable prefers the later ones, so an edit must change them all.
_COPIES: tuple[FieldPath, ...] = (
    ("content",),
    ("message_data", "content"),
    ("lossless_content",),
    ("semantic_data", "lossless_content"),
)
_FACTS = " (facts)"
_ROLES = ("user", "assistant", "summary")
ABOUT_A_FACT = ("topic", "importance", "keywords", "entities", "persons", "superseded_by")


class EntriesFormat(Format[B], RecallRules, Summaries):
    framework = "Definable"
    templates: tuple[Template, ...] = (
        Template(Kind.MESSAGE, "Message", collection="Session/user", roles=_ROLES),
        Template(Kind.FACT, "Fact", collection="Session/user"),
    )

    has_window = True

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        first = middle[0]
        fields = {name: first.fields[name] for name in ("session_id", "user_id")}
        fields = {"memory_id": str(uuid.uuid4()), **fields, "role": "summary", "content": text, "message_data": None}
        fields |= {name: first.fields.get(name) for name in ("created_at", "updated_at")}
        return Restore(replace(first, id=digest(fields["memory_id"]), fields=fields))

    def conversation_id(self, collection: str) -> str:
        return collection.rpartition("/")[0]

    def with_text(self, record: Record, text: str) -> Fields:
        fields: Fields = record.fields
        if record.part is not Part.CALL:
            return _with_every_copy(fields, text)
        path = chat_messages.arguments_path(fields.get("content"), fields["message_data"])
        if path is None:
            raise InvalidEditError("this message makes several calls; change its message_data field instead")
        parse_object(text, "A tool call's text")
        return with_value(fields, ("message_data", *path), text)

    def consistent(self, before: Fields, after: Fields) -> Fields:
        edited = (value_at(after, path) for path in _COPIES if value_at(after, path) != value_at(before, path))
        text = next((value for value in edited if isinstance(value, str)), None)
        return after if text is None else _with_every_copy(after, text)

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        texts = ("memory_id", "session_id", "user_id", "role", "content")
        times, objects = ("created_at", "updated_at"), ("message_data", "semantic_data")
        faults = [f"{name} must be text" for name in texts if not isinstance(fields.get(name), str)]
        faults += [f"{name} must be a number" for name in times if not is_number(fields.get(name))]
        if not is_number(_about(fields).get("importance", 0)):
            faults.append("importance must be a number")
        faults += [f"{name} must be an object" for name in objects if not isinstance(fields.get(name), dict | None)]
        return faults

    def details_of(self, record: Record) -> Fields:
        about = _about(record.fields) if record.kind is Kind.FACT else {}
        return {name: about[name] for name in ABOUT_A_FACT if about.get(name) not in (None, "", [])}

    def form(self, record: Record) -> list[FormField]:
        inside: FieldPath = ("semantic_data",) if "semantic_data" in record.fields else ()
        about = _about(record.fields)
        details = [FormField((*inside, name), name, about[name]) for name in ABOUT_A_FACT if name in about]
        return [FormField(("content",), "content", record.text, prose=True), *details]


def _with_every_copy(fields: Fields, text: str) -> Fields:
    for path in _COPIES:
        if path == ("content",) or isinstance(value_at(fields, path), str):
            fields = with_value(fields, path, text)
    return fields


def _about(fields: Fields) -> Fields:
    """A fact's topic, keywords and the like.

    A database keeps them in a column of their own, and a file beside the rest.
    """
    about = fields.get("semantic_data", fields)
    return about if isinstance(about, dict) else {}


@dataclass
class PresentEntries:
    """What a new entry must know of those that are there."""

    owners: dict[tuple[str, str], None]  # each a session and a user
    ids: set[str]
    latest: float  # the time of the newest

    def note(self, owner: tuple[str, str], identity: str, created: float) -> None:
        self.owners[owner] = None
        self.ids.add(identity)
        self.latest = max(self.latest, created)


class EntriesDocument(Document[B], Recall):
    def entry(self, fields: Fields) -> Record:
        session, user, role = (shown(fields.get(name, "default")) for name in ("session_id", "user_id", "role"))
        identity = shown(fields.get("memory_id"))
        if not is_number(fields.get("created_at")):
            self.warn(
                f"the entry “{identity}” has a created_at that is no number, so Definable cannot read its session"
            )
        moment = self.time(fields.get("created_at"), f"the entry “{identity}”", zone=UTC)
        position = round(moment.timestamp() * 1e6) if moment else 0
        common: dict[str, Any] = {"time": moment, "user": user, "fields": fields, "position": position}
        content, about = shown(fields.get("content") or ""), _about(fields)
        if fields.get("entry_type") == "atom" or role == "atom":
            text = shown(about.get("lossless_content") or content)
            named = [shown(about[name]) for name in ("keywords", "entities", "persons") if about.get(name)]
            return self.record(
                Kind.FACT,
                f"{session}/{user}{_FACTS}",
                identity,
                title=shown(about.get("topic") or ""),
                text=text,
                role=role,
                keywords="\n".join(named if content == text else [content, *named]),
                notice="Definable has replaced this fact with a newer one." if about.get("superseded_by") else "",
                **common,
            )
        message = data if isinstance(data := fields.get("message_data"), dict) else {}
        seen = chat_messages.describe(role, content, message)
        if role == "summary":
            seen = seen._replace(part=Part.SUMMARY)
        if isinstance(other := message.get("content"), str) and other != content:
            common["notice"] = "Its two copies differ: the agent may be given “" + other[:200] + "”. An edit sets both."
            seen = seen._replace(keywords=f"{seen.keywords}\n{other}")
        return self.record(Kind.MESSAGE, f"{session}/{user}", identity, **seen._asdict(), **common)

    def collection(self, name: str) -> Collection:
        session, _, user = name.removesuffix(_FACTS).rpartition("/")
        if name.endswith(_FACTS):
            return Collection(name, Kind.FACT, f"Facts of {session}", user=user)
        return Collection(name, Kind.MESSAGE, session, Shape.CONVERSATION, user)

    def entries_of(self, session: str, user: str) -> Iterable[Record]:
        return (r for r in self.records() if r.collection.removesuffix(_FACTS) == f"{session}/{user}")

    def preview(self, question: Question) -> Preview:
        session, _, user = (question.collection or "").removesuffix(_FACTS).rpartition("/")
        return history_of(sorted(self.entries_of(session, user), key=lambda record: record.position), question)

    @cached_property
    def present_entries(self) -> PresentEntries:
        """Read once, and then kept up to date, so that adding many entries takes one pass."""
        records = list(self.records())
        owners = [(str(r.fields.get("session_id")), str(r.fields.get("user_id"))) for r in records]
        latest = max((record.time.timestamp() for record in records if record.time), default=0.0)
        return PresentEntries(dict.fromkeys(owners), {str(r.fields.get("memory_id")) for r in records}, latest)

    def new_entry(self, request: Create, known: Iterable[tuple[str, str]]) -> Fields:
        """The fields of a new entry.

        `known` are the store's pairs of session and user. A fact's own keys are left to the caller.
        """
        session, user = _owner_for(request, known)
        role = "atom" if is_fact(request) else request.role or "user"
        if role not in (*_ROLES, "system", "atom"):
            raise InvalidEditError(f"the role must be one of {', '.join(_ROLES)}")
        now = max(time.time(), self.present_entries.latest)  # the agent reads in order of time, and this must come last
        if request.time and is_fact(request):
            now = request.time.timestamp()
        identity = (is_fact(request) and request.key) or str(uuid.uuid4())
        if identity in self.present_entries.ids:
            raise InvalidEditError(f"{self.location} already has “{identity}”")
        self.present_entries.note((session or "default", user or "default"), identity, now)
        return {
            "memory_id": identity,
            "session_id": session or "default",
            "user_id": user or "default",
            "role": role,
            "content": request.text,
            "message_data": None,
            "created_at": now,
            "updated_at": now,
        }


def _owner_for(request: Create, known: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """The session and the user of a new entry. Either is empty if nothing names it."""
    named = (request.collection or "").removesuffix(_FACTS)
    fitting = [
        (session, user)
        for session, user in dict.fromkeys(known)
        if named in ("", session, f"{session}/{user}") and request.user in (None, user)
    ]
    if len(fitting) > 1:
        choices = ", ".join(f"{session}/{user}" for session, user in fitting[:10])
        raise InvalidEditError(f"name the session and user as the collection, one of: {choices}")
    if fitting:
        session, user = fitting[0]
    elif "/" in named:
        session, _, user = named.rpartition("/")
    else:
        session, user = named, request.user or ""
    if request.user not in (None, user):
        raise InvalidEditError(f"the collection is {user}'s, not {request.user}'s")
    return session, user


def is_fact(request: Create) -> bool:
    return request.kind is Kind.FACT or (request.kind is None and (request.collection or "").endswith(_FACTS))
