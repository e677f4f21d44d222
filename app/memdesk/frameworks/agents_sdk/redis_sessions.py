"""The Agents SDK's RedisSession: a list of items for each session, and beside it a hash that names the session."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.chat.transcripts import Transcript
from memdesk.formats.conversations import ConversationsDocument
from memdesk.formats.document import B
from memdesk.formats.format import Format, Match
from memdesk.formats.json.files import JsonFormat
from memdesk.formats.media import ServerMedium
from memdesk.formats.pieces import Piece, digest_of
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.redis_servers import RedisFormat
from memdesk.frameworks.agents_sdk import encryption
from memdesk.frameworks.agents_sdk.sessions import SessionRules, preview_of_session
from memdesk.frameworks.agents_sdk.table import to_remove
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Collection, Kind, Record, Shape
from memdesk.model.values import Fields, object_in, printable
from memdesk.storage.databases.redis_connection import BATCH, pattern_for
from memdesk.storage.databases.redis_lists import Lists, as_bytes, as_text
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json import splice as json_splice
from memdesk.storage.json.file import JsonFile

_ENDING = ":messages"
_COPY, _SESSIONS = "agents-redis-copy", "agents_sdk_redis_sessions"


class _Items(Transcript):
    parts_name = "parts"

    def is_split(self, message: Fields) -> bool:
        return False

    def describe(self, message: Fields, part: Fields) -> Seen:
        return encryption.describe(part)

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        encryption.refuse_encrypted(item for current, fields in updates for item in (current.fields, fields))
        return super().replace_all(updates)

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return super().remove(to_remove(self.records, {record.id for record in records}))


class _Sessions(ConversationsDocument[B], Recall):
    @abstractmethod
    def items(self, name: str) -> list[Any]:
        """A session's items. Each is an object, unless it is damaged."""

    def read(self, name: str) -> Transcript:
        session = _Items(self, name, self.items(name))
        if any(encryption.is_encrypted(record.fields) for record in session.records):
            self.warn(f"{name} has messages of an EncryptedSession, which cannot be read or changed")
        return session

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.MESSAGE, name, Shape.CONVERSATION)

    def new_message(self, name: str, request: Create) -> Fields:
        # A session without messages is taken to be encrypted if its neighbours are.
        like = name if self.conversation(name).records else next(iter(self.names()), name)
        encryption.refuse_encrypted(record.fields for record in self.conversation(like).records[-1:])
        item = {"content": request.text, "role": request.role or "user"}
        self.format.check(Kind.MESSAGE, item)
        return item

    def preview(self, question: Question) -> Preview:
        return preview_of_session(self.conversation(question.collection or "").records)


class _OnServer(_Sessions[Lists]):
    def __init__(self, owner: Format[Lists], backing: Lists) -> None:
        super().__init__(owner, backing)
        self._times: dict[str, datetime] = {}
        self._names: list[str] | None = None

    def names(self) -> list[str]:
        """A list is left out if its hash names another session: it is then of a longer prefix, and of another store."""
        if self._names is None:
            self._names, found = [], self.backing.names()
            about = _about(self.backing.client, [self.backing.start + name for name in found])
            for name, (session, updated) in zip(found, about, strict=True):
                if printable(name) != name:
                    self.warn(f"the session “{name}” was skipped: its key is not UTF-8 text")
                elif session == name or not (session and name.endswith(f":{session}")):
                    self._names.append(name)
                if updated.isdecimal() and len(updated) < 11:
                    self._times[name] = datetime.fromtimestamp(int(updated), UTC)
        return self._names

    def items(self, name: str) -> list[Any]:
        return list(map(_parsed, self.backing.items(name)))

    def pieces(self) -> list[Piece]:
        def digest(name: str) -> str:
            return digest_of(as_bytes("\0".join([name, *self.backing.items(name)])))

        def records(name: str) -> list[Record]:
            return self.read(name).records

        self.backing.fetch(self.names())
        return [Piece(partial(digest, name), partial(records, name), stands_alone=False) for name in self.names()]

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.MESSAGE, name, Shape.CONVERSATION, time=self._times.get(name))

    def write(self, name: str, transcript: Transcript) -> None:
        if printable(name) != name:
            raise InvalidEditError("a session's id cannot hold half a character")
        old = self.backing.items(name)
        spellings = {json.dumps(_parsed(text)): text for text in old}
        # Where there are as many items as before, a new one is an edit of the one in its place.
        earlier = old if len(old) == len(transcript.messages) else [""] * len(transcript.messages)
        pairs = zip(transcript.messages, earlier, strict=True)
        self.backing.stage(name, [_spelled(item, text, spellings) for item, text in pairs])


def _parsed(text: str) -> Any:
    """The item in a stored text. If that is no JSON object, which the SDK skips too, the text itself."""
    item = object_in(text) if printable(text) == text else None
    return text if item is None else item


def _spelled(item: Any, earlier: str, spellings: dict[str, str]) -> str:
    """The text to store for an item. What has not changed keeps its spelling. `earlier` was stored in its place."""
    if isinstance(item, str):  # a damaged item
        return item
    old, plain = _parsed(earlier), json.dumps(item)
    if plain == json.dumps(old):
        return earlier
    if plain in spellings:
        return spellings[plain]
    return json_splice.rewrite(earlier, old, item) if isinstance(old, dict) else json.dumps(item, separators=(",", ":"))


def _about(client: Any, keys: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The id and the time in each session's hash. They are empty if there is none, or this user may not read it."""
    for first in range(0, len(keys), BATCH):
        with client.pipeline(transaction=False) as pipe:
            for key in keys[first : first + BATCH]:
                pipe.hmget(as_bytes(key), "session_id", "updated_at")
            for found in pipe.execute(raise_on_error=False):
                session, updated = found if isinstance(found, list) else (None, None)
                yield as_text(session or b""), as_text(updated or b"")


class _RedisMedium(ServerMedium):
    copy_format = _COPY
    copy_name = "sessions.json"

    def copy_to(self, location: str, target: Path) -> None:
        with RedisSessions().connect(location, write=False) as lists:
            document = RedisSessions().parse(lists)
            lists.fetch(document.names())
            sessions = {name: document.items(name) for name in document.names()}
        target.write_text(json.dumps({_SESSIONS: sessions}, indent=2), encoding="utf-8")


class RedisSessions(SessionRules, RedisFormat[Lists], Summaries):
    name = "agents-redis"
    medium = _RedisMedium()
    default_prefix = "agents:session"
    example = "unix:///run/redis/redis.sock?db=0"

    def prefix_of(self, location: str) -> str:
        """The SDK puts a colon after its `key_prefix`."""
        return super().prefix_of(location) + ":"

    @contextmanager
    def connect(self, location: str, *, write: bool) -> Iterator[Lists]:
        with self.client(location) as client:
            yield Lists(location, client, self.prefix_of(location), _ENDING)

    def parse(self, backing: Lists) -> _OnServer:
        return _OnServer(self, backing)

    def stores_at(self, location: str) -> list[str]:
        """One for each `key_prefix` in use, which a session's hash gives away."""
        match = pattern_for(self.address_of(location).options.get("prefix", "")) + _ENDING.encode()
        with self.client(location) as client:
            found = set(client.scan_iter(match=match, count=BATCH, _type="list"))
            keys = [key.removesuffix(_ENDING) for key in map(as_text, found) if printable(key) == key]
            named = zip(keys, _about(client, keys), strict=True)
            prefixes = {key[: -len(name) - 1] for key, (name, _) in named if name and key.endswith(f":{name}")}
        return [self.location_beside(location, prefix) for prefix in sorted(prefixes)]


class _InFile(_Sessions[TextFile]):
    def __init__(self, owner: RedisCopy, file: TextFile) -> None:
        super().__init__(owner, file)
        self._json = JsonFile(file, dict, escape=True)
        sessions = self._json.member(_SESSIONS)
        if not (isinstance(sessions, dict) and all(isinstance(items, list) for items in sessions.values())):
            raise StoreError(self.location, f"must hold a list for each session in {_SESSIONS}")

    def names(self) -> list[str]:
        return list(self._json.value[_SESSIONS])

    def items(self, name: str) -> list[Any]:
        return list(self._json.value[_SESSIONS].get(name, []))

    def write(self, name: str, transcript: Transcript) -> None:
        self._json.value[_SESSIONS] = {**self._json.value[_SESSIONS], name: transcript.messages}

    def flush(self) -> None:
        super().flush()
        self._json.flush()


class RedisCopy(SessionRules, JsonFormat, Summaries):
    """How a bundle holds a server's sessions."""

    name = _COPY
    escapes = True
    blank = ""

    def detect(self, probe: Probe) -> Match:
        is_named = probe.suffix == ".json" and probe.head.lstrip("{ \t\r\n").startswith(f'"{_SESSIONS}"')
        return Match.CERTAIN if is_named else Match.NO

    def parse(self, backing: TextFile) -> _InFile:
        return _InFile(self, backing)
