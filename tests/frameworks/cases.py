"""One sample store for each way in which a format stores memory, for the suite that they all share."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from memdesk.history.settings import Settings
from memdesk.model.summaries import Endpoint
from tests.support.frameworks import fill_redis_sessions
from tests.support.helpers import SAMPLES, rows_of, sql
from tests.support.postgres_server import query, tables_of

TEXT = 'Größe ≥ 3 “Å” <b>&amp;</b> \\ "x" 形成 🧪'


@dataclass(frozen=True)
class Case:
    format: str
    sample: str
    path: str
    target: str  # a query for one record
    edit: dict = field(default_factory=lambda: {"text": TEXT})
    new: dict = field(default_factory=lambda: {"text": TEXT})
    # Text in the store, and what to put in its place to plant something that Memdesk does not know.
    unknown: tuple[str, str] = ("", "")
    column: tuple[str, str] | None = None  # in a database: the table and column that hold that text
    deleted_together: int = 1
    by_name: bool = False
    copy_carries_more: bool = False  # a copy ends with what lay in other files
    # A mark in the text of records that tie two collections together, and go with either.
    tie: str | None = None

    def __str__(self):
        return f"{self.format}-{self.sample}-{self.target.split()[0].removeprefix('kind:')}"

    def set_up(self, request, folder):
        """The store, in a copy of its sample."""
        if self.format == "deepcrew-redis":
            return RedisStore(self, folder, request.getfixturevalue("redis_server"))
        if self.format == "agents-redis":
            return RedisSessionsStore(self, folder, request.getfixturevalue("redis_server"))
        if self.format == "postgresql":
            return PostgresStore(self, folder, request.getfixturevalue(self.sample))
        request.getfixturevalue("sample")(self.sample, folder)
        if self.format in _VECTOR_STORES:
            # Each test opens several homes, and the model is set in all of them.
            endpoint = Endpoint(request.getfixturevalue("embedding_server").url, "words")
            request.getfixturevalue("monkeypatch").setattr(Settings, "embedder_of", lambda *_: endpoint)
            return _VECTOR_STORES[self.format](self, folder, folder / self.path)
        return (DatabaseStore if self.column else FileStore)(self, folder, folder / self.path)


@dataclass
class FileStore:
    case: Case
    folder: Path
    location: Path

    @property
    def source(self):
        return self.location if self.case.by_name else self.folder

    def state(self):
        return self.location.read_bytes()

    def plant_unknown(self):
        old, new = (text.encode() for text in self.case.unknown)
        assert old in self.state()
        self.location.write_bytes(self.state().replace(old, new, 1))


class DatabaseStore(FileStore):
    def state(self):
        """Without the harness's counter of versions, which must only ever go up."""
        if self.case in READ_ONLY_CASES:
            return self.location.read_bytes()
        return {table: rows for table, rows in rows_of(self.location).items() if table != "memory_metadata"}

    def plant_unknown(self):
        table, column = self.case.column
        sql(self.location, f"ALTER TABLE {table} ADD COLUMN their_own TEXT DEFAULT 'x'")
        ((stored_as,),) = sql(self.location, f"SELECT max(typeof({column})) FROM {table}")
        sql(
            self.location,
            f"UPDATE {table} SET their_own = 'planted', {column} = CAST(replace({column}, ?, ?) AS {stored_as})",
            *self.case.unknown,
        )


class QdrantStore(FileStore):
    def state(self):
        return rows_of(self.location)

    def plant_unknown(self):
        """Metadata of the application's own, under a name as long as the old one."""
        for number, point in sql(self.location, "SELECT rowid, point FROM points"):
            planted = point.replace(b"project", b"planted")
            sql(self.location, "UPDATE points SET point = ? WHERE rowid = ?", planted, number)


class ChromaStore(FileStore):
    def state(self):
        """What Chroma makes of it. Its log only grows, so an undo is a further row there."""
        values = "SELECT embedding_id, key, string_value, int_value FROM embeddings JOIN embedding_metadata USING (id)"
        vectors = {}
        for identifier, operation, vector in sql(self.location, "SELECT id, operation, vector FROM embeddings_queue"):
            vectors[identifier] = None if operation == 3 else vector or vectors[identifier]
        return sorted(sql(self.location, values)), {name: vector for name, vector in vectors.items() if vector}

    def plant_unknown(self):
        sql(
            self.location, "INSERT INTO embedding_metadata (id, key, int_value) SELECT id, 'planted', 1 FROM embeddings"
        )


_VECTOR_STORES = {"mem0-qdrant": QdrantStore, "mem0-chroma": ChromaStore}


class RedisStore:
    def __init__(self, case, folder, server):
        self.case, self.folder, self.server = case, folder, server
        self.location = self.source = server.url
        for line in (SAMPLES / case.sample / case.path).read_text().splitlines():
            server.client.set(json.loads(line)["key"], json.loads(line)["value"])

    def state(self):
        return {key: self.server.client.get(key) for key in self.server.client.scan_iter()}

    def plant_unknown(self):
        self.server.client.set("other:planted", "1")


class RedisSessionsStore:
    def __init__(self, case, folder, server):
        self.case, self.folder, self.client = case, folder, server.client
        self.location = self.source = server.url
        fill_redis_sessions(server.url)

    def state(self):
        lists, hashes = (set(self.client.scan_iter(_type=kind)) for kind in ("list", "hash"))
        return {key: self.client.lrange(key, 0, -1) for key in lists} | {k: self.client.hgetall(k) for k in hashes}

    def plant_unknown(self):
        key = "agents:session:screening:messages"
        for index, item in enumerate(self.client.lrange(key, 0, -1)):
            self.client.lset(key, index, item.replace("{", '{"planted": 1e2, ', 1))


class PostgresStore:
    def __init__(self, case, folder, url):
        self.case, self.folder, self.location, self.source = case, folder, url, url

    def state(self):
        return tables_of(self.location)

    def plant_unknown(self):
        query(self.location, f"ALTER TABLE {self.case.path} ADD COLUMN their_own TEXT")
        query(self.location, f"UPDATE {self.case.path} SET their_own = 'planted'")


_IN_SCREENING = {"text": TEXT, "collection": "screening"}
_COMMENT = ("\n", "\n<!-- planted -->\n\n")
_SESSION = {
    "sample": "crystalyse",
    "path": ".crystalyse/sessions/solid_electrolytes_rigorous.db",
    "unknown": ('"type"', '"planted": 1e2, "type"'),
    "column": ("agent_messages", "message_data"),
}
_DEEPCREW = {"format": "deepcrew-file", "sample": "deepcrew", "path": ".deepcrew/my_agent_memory.json"}
_DISCOVERY = {"text": json.dumps({"note": TEXT}), "key": "TiO2"}
_DEFINABLE = {"format": "definable-sqlite", "sample": "definable", "column": ("session_entries", "message_data")}
_LAUREN = {"format": "lauren-ai", "sample": "lauren-ai", "path": "data/agent_memory.db"}
_CHAT = {"new": {"text": TEXT, "collection": "reef-bleaching"}, "column": ("conversations", "snapshot_json")}
_ROLE = ('{"role"', '{"planted": 1.0, "role"')
_PART = ('"part_kind"', '"planted": 1.0, "part_kind"')
_DEEP_SESSION = ("pydantic-deep-session", "pydantic-deep", ".pydantic-deep/sessions/7442e164dd44/messages.json")
_CHECKPOINT = ("pydantic-deep-checkpoint", "pydantic-deep", "checkpoints/3e6b27fe-7748-4c53-81a9-172487af522c.json")

_CLAUDE = ".claude/projects/-lab-perovskites/"
_GRAPH = {"format": "mcp-memory", "sample": "mcp-memory", "path": "memory.jsonl", "tie": "→"}
_ITEM = {"target": "furnace 1100", "column": ("store", "value"), "unknown": ('"source"', '"planted":1.0,"source"')}

RUN = "provenance_output/runs/crystalyse_creative_20261104_140000/events.jsonl"
_MEMORY = {"text": TEXT, "user": "ines"}

_CLAW = "agents/main/agent/openclaw-agent.sqlite"

READ_ONLY_CASES = [
    Case("claude-transcript", "claude-code", _CLAUDE + "5b1c9e0a-7d42-4f6b-9a31-0c8e2f6d7a11.jsonl", "role:user stall"),
    Case(
        "codex-rollout",
        "codex",
        ".codex/sessions/2026/11/04/rollout-2026-11-04T14-00-00-01a2ad0b-48cf-7402-b2dc-abfb3062ce35.jsonl",
        "role:user Arrhenius",
    ),
    Case("crystalyse-run", "crystalyse-run", RUN, "role:assistant promising", copy_carries_more=True),
    Case("hermes-sessions", "hermes", "state.db", "role:user remember", column=("messages", "content")),
    Case("openclaw-sessions", "openclaw", _CLAW, "role:user remember", column=("transcript_events", "event_json")),
]
CASES = [
    Case(
        "claude-memory",
        "claude-code",
        _CLAUDE + "memory/cluster.md",
        "Sundays",
        unknown=("type:", "planted: 1\n  type:"),
    ),
    Case(
        target="kind:fact Mondays",
        new={"text": TEXT, "collection": "Ana"},
        unknown=('"name":"Ana"', '"name":"Ana", "planted":1.0'),
        **_GRAPH,
    ),
    Case(
        target="kind:entry person",
        new={"text": TEXT, "key": "Kiln"},
        unknown=('"name":"Ana"', '"name":"Ana", "planted":1.0'),
        deleted_together=3,
        **_GRAPH,
    ),
    Case("langgraph-sqlite", "langgraph", "store.db", new={"text": TEXT, "collection": "memories.ana"}, **_ITEM),
    Case(
        "sessions-and-store",
        "sessions-and-store",
        "memory.sqlite",
        new={"text": TEXT, "collection": "screening"},
        **_ITEM,
    ),
    Case(
        "langgraph-sqlite",
        "langgraph-checkpoints",
        "checkpoints.sqlite",
        "role:tool -2.45",
        new={"text": TEXT, "collection": "thread:tern-1"},
        unknown=('"step"', '"planted": 1.0, "step"'),
        column=("checkpoints", "metadata"),
        deleted_together=2,
    ),
    Case("postgresql", "threads", "checkpoint_blobs", "role:user kiln", new={"text": TEXT, "collection": "thread:one"}),
    Case(
        "postgresql",
        "notebooks",
        "agent_memory",
        "kind:note crevasse",
        new={"text": TEXT, "collection": "notebook:main/MEMORY.md"},
    ),
    Case("agents-redis", "sessions", "", "role:tool converged", new=_IN_SCREENING, deleted_together=2),
    Case(
        "agents-redis-copy",
        "agents-redis-copy",
        "sessions.json",
        "role:user Relax",
        new=_IN_SCREENING,
        unknown=('"role"', '"planted": 1e2, "role"'),
    ),
    Case("postgresql", "lab", "store", "furnace 1100", new={"text": TEXT, "collection": "store:memories.ana"}),
    Case(
        "postgresql",
        "lab",
        "agent_messages",
        "role:tool converged",
        new={"text": TEXT, "collection": "screening"},
        deleted_together=2,
    ),
    Case(
        "deepcrew-sqlite",
        "deepcrew-documented",
        "agent.db",
        "kind:entry furnace",
        new={"text": TEXT, "key": "k"},
        column=("memory", "value"),
    ),
    Case(
        "deepcrew-sqlite",
        "deepcrew-documented",
        "agent.db",
        "kind:episode indefinitely",
        new={"text": TEXT, "kind": "episode"},
        column=("memory", "value"),
    ),
    Case("deepcrew-redis", "deepcrew", "redis-keys.jsonl", "kind:entry furnace", new={"text": TEXT, "key": "k"}),
    Case(
        "deepcrew-redis",
        "deepcrew",
        "redis-keys.jsonl",
        "kind:strategy without units",
        new={"text": TEXT, "collection": "procedural:researcher"},
    ),
    Case(
        path=".definable/memory.db",
        target="role:tool cubic",
        new={"text": TEXT, "collection": "perovskite-screen", "user": "kenji"},
        unknown=_ROLE,
        deleted_together=2,
        **_DEFINABLE,
    ),
    Case(
        path=".definable/memory.db",
        target="kind:fact collar",
        new={"text": TEXT, "kind": "fact", "user": "lena"},
        unknown=_ROLE,
        **_DEFINABLE,
    ),
    Case(
        path="memory-0.5.db",
        target="role:summary",
        new={"text": TEXT, "collection": "wetland-survey/joão"},
        unknown=_ROLE,
        **_DEFINABLE,
    ),
    Case(
        "definable-jsonl",
        "definable",
        ".definable/memory/sleep-review/amara.jsonl",
        "role:tool 0.48",
        unknown=('"role": "tool"', '"planted": 1.0, "role": "tool"'),
        deleted_together=2,
    ),
    Case(target="role:tool sst_c", unknown=_ROLE, deleted_together=2, **_CHAT, **_LAUREN),
    Case(target="role:user lagoon", unknown=_ROLE, **_CHAT, **_LAUREN),
    Case(target="role:summary", unknown=_ROLE, **_CHAT, **_LAUREN),
    Case(
        target="kind:fact alert",
        new={"text": TEXT, "user": "moana"},
        column=("user_memory_facts", "topics_json"),
        **_LAUREN,
    ),
    Case(
        target="kind:document ONPG",
        new={"text": TEXT, "kind": "document"},
        column=("memory_documents", "metadata_json"),
        **_LAUREN,
    ),
    Case(
        "pydantic-deep-notebook", "pydantic-deep", ".deep/memory/main/MEMORY.md", "kind:note tilted", unknown=_COMMENT
    ),
    Case(
        "pydantic-deep-sqlite",
        "pydantic-deep-sqlite",
        "memory.sqlite3",
        "kind:note crevasse",
        new={"text": TEXT, "collection": "main/MEMORY.md"},
        column=("memory_files", "content"),
    ),
    Case(*_DEEP_SESSION, "role:user fréquence", unknown=_PART),
    Case(*_DEEP_SESSION, "role:tool scanned", {"set": {"content": TEXT}}, unknown=_PART, deleted_together=2),
    Case(*_CHECKPOINT, "role:user stake", unknown=_PART),
    Case("context", "pydantic-deep", "AGENTS.md", "kind:context overwrite", unknown=_COMMENT),
    Case(
        "crystalyse-discoveries",
        "crystalyse",
        ".crystalyse/discoveries.json",
        "kind:discovery LiCoO2",
        {"set": {"properties.application": TEXT}},
        _DISCOVERY,
        ('"formula": "LiCoO2",', '"formula": "LiCoO2", "planted": 1.50e0,'),
    ),
    Case(
        "crystalyse-discoveries",
        "crystalyse-documented",
        ".crystalyse/discoveries.json",
        "kind:discovery NaCl3",
        {"set": {"structure_source": TEXT}},
        _DISCOVERY,
        ('"formation_energy": 0.12,', '"formation_energy": 0.12, "planted": [ ],'),
    ),
    Case(
        "crystalyse-session-memory",
        "ram",
        "crystalyse-session-1.db",
        "role:assistant 900",
        unknown=('"role"', '"planted": 1.0, "role"'),
        column=("session_memory", "message_data"),
    ),
    Case("crystalyse-notes", "crystalyse", ".crystalyse/memory_default.md", "kind:note Anneal", unknown=_COMMENT),
    Case(
        "crystalyse-notes",
        "crystalyse-documented",
        ".crystalyse/memory_researcher1.md",
        "kind:note alumina",
        unknown=_COMMENT,
    ),
    Case(
        "crystalyse-insights", "crystalyse", ".crystalyse/insights_default.md", "kind:insight -2.45", unknown=_COMMENT
    ),
    Case(
        "crystalyse-insights",
        "crystalyse-documented",
        ".crystalyse/insights_researcher1.md",
        "kind:insight 55%",
        unknown=_COMMENT,
    ),
    Case(
        "crystalyse-profiles",
        "crystalyse",
        ".crystalyse/user_preferences/user_profiles.json",
        "kind:profile user:default",
        {"set": {"preferred_mode": TEXT}},
        {"text": json.dumps({"preferred_mode": TEXT}), "key": "ana"},
        ('"user_id": "default",', '"user_id": "default", "planted": true,'),
    ),
    Case("crystalyse-sessions", target="kind:message mother powder", **_SESSION),
    Case("crystalyse-sessions", target="role:tool eV/atom", deleted_together=3, **_SESSION),
    Case(
        "agents-session",
        **{**_SESSION, "sample": "agents-session", "path": "chats.sqlite"},
        target="kind:message second reply",
        new={"text": TEXT, "collection": "one"},
    ),
    Case(
        "agents-session",
        "agents-advanced-session",
        "branches.db",
        "role:user s3",
        new={"text": TEXT, "collection": "chat (branch side)"},
        unknown=('"role"', '"planted": 1e2, "role"'),
        column=("agent_messages", "message_data"),
    ),
    Case(target="kind:entry furnace", new={"text": TEXT, "key": "k"}, unknown=("{", '{"planted": 7,'), **_DEEPCREW),
    Case(
        target="kind:episode indefinitely",
        new={"text": TEXT, "collection": "episodic:default"},
        unknown=('\\"outcome\\": \\"failure', '\\"planted\\":1.0e1, \\"outcome\\": \\"failure'),
        **_DEEPCREW,
    ),
    Case(
        target="kind:strategy without units",
        new={"text": TEXT, "collection": "procedural:researcher"},
        unknown=('\\"uses\\": 2', '\\"uses\\": 2, \\"planted\\": 0'),
        **_DEEPCREW,
    ),
    Case("mem0-qdrant", "mem0-qdrant", "qdrant/collection/mem0/storage.sqlite", "kind:fact furnace", new=_MEMORY),
    Case("mem0-chroma", "mem0-chroma", "chroma/chroma.sqlite3", "kind:fact furnace", new=_MEMORY),
    Case("mem0-history", "mem0-qdrant", "history.db", "noisy deleted", new=_MEMORY, column=("history", "old_memory")),
    Case("mem0-history", "mem0-qdrant", "history.db", "role:user furnace", new=_MEMORY, column=("messages", "content")),
    Case(
        "memory-bank",
        "project-memory",
        "memory-bank/progress.md",
        "kind:note thermocouple",
        unknown=("# Progress", "<!-- planted -->\n\n# Progress"),
    ),
    Case(
        "workspace-memory",
        "project-memory",
        "workspace/MEMORY.md",
        "kind:note kelvin",
        unknown=("# Memory", "<!-- planted -->\n\n# Memory"),
    ),
    Case("hermes-memory", "hermes", "memories/MEMORY.md", "kind:fact furnace", unknown=("§\n", "§\n planted \n§\n")),
    Case("openclaw-memory", "openclaw", "workspace/MEMORY.md", "kind:note glovebox", unknown=_COMMENT),
    Case("openclaw-memory", "openclaw", "workspace/memory/2026-12-01.md", "furnace kind:note", unknown=_COMMENT),
    Case(
        "markdown",
        "markdown",
        "lab notes.md",
        "kind:note crucibles",
        unknown=("# Lab", "<!-- planted -->\n\n# Lab"),
        by_name=True,
    ),
]
