"""A store of each writable kind with any number of records, for the benchmark of growth."""

import json
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from memdesk.plugins import Item, JsonLinesFormat, Match
from tests.support.helpers import SAMPLES
from tests.support.redis_server import RedisServer

TIME = "2026-03-02T09:15:00"


class Remarks(JsonLinesFormat):
    """A plug-in."""

    name = "remarks"
    framework = "Remarks"

    def detect(self, probe):
        return Match.CERTAIN if probe.path.name == "remarks.jsonl" else Match.NO

    def describe(self, line):
        return Item(key=line.get("id", ""))

    def new_line(self, text, collection):
        return {"text": text}


@dataclass(frozen=True)
class Store:
    format: str
    # (sandbox, texts) -> the location of a store with a record for each text.
    write: Callable
    # What a new record needs besides its text.
    new: dict = field(default_factory=dict)
    # The field to put a text into, where a record's text is a JSON object.
    text_field: str | None = None

    def spelled(self, text):
        return json.dumps({self.text_field: text}) if self.text_field else text


def in_file(name, content):
    def write(box, texts):
        path = box.stores / name
        path.parent.mkdir(parents=True, exist_ok=True)
        value = content(texts)
        path.write_text(value if isinstance(value, str) else json.dumps(value, indent=2), encoding="utf-8")
        return str(path)

    return write


def in_table(sample, table, rows):
    """The tables are those that the framework made for the sample."""

    def write(box, texts):
        path = shutil.copy(SAMPLES / sample, box.stores)
        with closing(sqlite3.connect(path)) as database, database:
            for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                if not name.endswith(("_migrations", "_metadata", "_sessions")):
                    database.execute(f"DELETE FROM {name}")
            for row in rows(texts):
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        return str(path)

    return write


def in_redis(box, texts):
    server = RedisServer(box.root)
    server.start()
    box.cleanup.callback(server.stop)
    server.client.mset({f"deepcrew:{key}": value for key, value in pairs(texts).items()})
    return server.url


def each(item):
    return lambda texts: [item(number, text) for number, text in enumerate(texts)]


def lines(item):
    return lambda texts: "".join(json.dumps(line) + "\n" for line in each(item)(texts))


def members(item):
    return lambda texts: {f"Li{number}O": item(f"Li{number}O", text) for number, text in enumerate(texts)}


def bullets(texts):
    return "# Notes\n\n" + "".join(f"- {text}\n" for text in texts)


def discovery(name, text):
    return {"formula": name, "properties": {"note": text}, "timestamp": TIME, "cached_at": TIME}


def profile(name, text):
    return {"user_id": name, "creation_date": TIME, "last_updated": TIME, "preferred_mode": text}


def pairs(texts):
    """Half are plain entries, and half strategies."""
    half = len(texts) // 2
    found = {f"tool:t{number}:agent": text for number, text in enumerate(texts[half:])}
    for number, text in enumerate(texts[:half]):
        found[f"procedural:agent:{number}"] = json.dumps({"content": text, "kind": "helpful"})
    return found | {"procedural:agent:__meta__": json.dumps({"count": half})}


def definable_entry(number, text):
    entry = {"memory_id": f"m{number}", "session_id": "long", "user_id": "ana", "role": "user", "content": text}
    return entry | {"message_data": None, "created_at": 1.7e9 + number, "updated_at": 1.7e9 + number}


def request(number, text):
    return {"parts": [{"content": text, "timestamp": TIME + "Z", "part_kind": "user-prompt"}], "kind": "request"}


def graph(texts):
    """Entities with four observations each."""
    entities = (
        {
            "type": "entity",
            "name": f"E{start}",
            "entityType": texts[start],
            "observations": texts[start + 1 : start + 5],
        }
        for start in range(0, len(texts), 5)
    )
    return "\n".join(json.dumps(entity, separators=(",", ":")) for entity in entities)


def message(number, text):
    return {"role": "user", "content": text}


def message_row(number, text):
    return number + 1, "one", json.dumps(message(number, text)), "2026-03-02 09:15:00"


def item_row(number, text):
    return "memories.ana", f"k{number}", json.dumps({"text": text}).encode(), TIME, TIME, None, None


_KEY = {"key": "new"}
_LAUREN = "lauren-ai/data/agent_memory.db"


def note_rows(texts):
    """A hundred texts a note, since pydantic-deep limits a note's length."""
    names = ["MEMORY", *(f"topic-{start}" for start in range(100, len(texts), 100))]
    return [(f"main/{name}.md", bullets(texts[100 * n : 100 * n + 100]), 1, None, None) for n, name in enumerate(names)]


STORES = {
    "markdown": Store("markdown", in_file("notes.md", bullets)),
    "discoveries": Store("crystalyse-discoveries", in_file("discoveries.json", members(discovery)), _KEY, "note"),
    "profiles": Store("crystalyse-profiles", in_file("user_profiles.json", members(profile)), _KEY, "preferred_mode"),
    "deepcrew-file": Store("deepcrew-file", in_file("memory.json", pairs), _KEY),
    "deepcrew-redis": Store("deepcrew-redis", in_redis, _KEY),
    "definable-jsonl": Store("definable-jsonl", in_file("long/ana.jsonl", lines(definable_entry))),
    "pydantic-deep-session": Store("pydantic-deep-session", in_file("messages.json", each(request))),
    "plug-in": Store(
        "remarks", in_file("remarks.jsonl", lines(lambda number, text: {"id": f"r{number}", "text": text}))
    ),
    "mcp-memory": Store("mcp-memory", in_file("memory.jsonl", graph), _KEY),
    "agents-session": Store(
        "agents-session",
        in_table("agents-session/chats.sqlite", "agent_messages", each(message_row)),
        {"collection": "one"},
    ),
    "langgraph-sqlite": Store(
        "langgraph-sqlite", in_table("langgraph/store.db", "store", each(item_row)), {"collection": "memories.ana"}
    ),
    "deepcrew-sqlite": Store(
        "deepcrew-sqlite", in_table("deepcrew-documented/agent.db", "memory", lambda texts: pairs(texts).items()), _KEY
    ),
    "definable-sqlite": Store(
        "definable-sqlite",
        in_table(
            "definable/.definable/memory.db",
            "session_entries",
            each(lambda number, text: (*definable_entry(number, text).values(), "message", None)),
        ),
        {"collection": "long/ana"},
    ),
    "lauren-facts": Store(
        "lauren-ai",
        in_table(
            _LAUREN,
            "user_memory_facts",
            each(lambda number, text: (f"f{number}", "ana", text, "[]", 1.0, TIME, TIME, None)),
        ),
        {"user": "ana"},
    ),
    "lauren-conversation": Store(
        "lauren-ai",
        in_table(
            _LAUREN, "conversations", lambda texts: [("one", json.dumps({"messages": each(message)(texts)}), TIME)]
        ),
        {"collection": "one"},
    ),
    "pydantic-deep-sqlite": Store(
        "pydantic-deep-sqlite",
        in_table(
            "pydantic-deep-sqlite/memory.sqlite3",
            "memory_files",
            note_rows,
        ),
        {"collection": "main/MEMORY.md"},
    ),
}
