"""Writing the demo's stores, each as its framework does."""

from __future__ import annotations

import json
import os
import re
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC
from pathlib import Path

from memdesk.demo import crystalyse
from memdesk.demo.story import Turn, dated, days_ago, read_story, turns_of
from memdesk.model.values import Fields

CRYSTALYSE = ".crystalyse"
DISCOVERIES = f"{CRYSTALYSE}/discoveries.json"
EXAMPLE, UNUSED = "LiCoO2", "KFeSO4F"  # the discovery that the tour corrects, and the one that is set aside
LOG_FIELDS = {"text": "note", "id": "run", "time": "date", "user": "user"}
_BOOKINGS = {
    "booking:furnace": "The tube furnace is ours on Mondays",
    "booking:glovebox": "The glovebox is being regenerated until Thursday",
    "booking:diffractometer": "Overnight scans need the form at the door",
}
_DEFINABLE = """CREATE TABLE session_entries (
    memory_id TEXT PRIMARY KEY, session_id TEXT NOT NULL, user_id TEXT NOT NULL DEFAULT 'default',
    role TEXT NOT NULL DEFAULT 'user', content TEXT NOT NULL DEFAULT '', message_data TEXT, created_at REAL NOT NULL,
    updated_at REAL NOT NULL, entry_type TEXT NOT NULL DEFAULT 'message', semantic_data TEXT)"""
_LAUREN = """
    CREATE TABLE conversations (
        conversation_id TEXT PRIMARY KEY, snapshot_json TEXT NOT NULL, updated_at TEXT NOT NULL);
    CREATE TABLE user_memory_facts (
        memory_id TEXT PRIMARY KEY, user_id TEXT NOT NULL, content TEXT NOT NULL, topics_json TEXT NOT NULL,
        confidence REAL NOT NULL, created_at TEXT NOT NULL, last_seen_at TEXT NOT NULL, source_conversation_id TEXT);
    CREATE TABLE memory_documents (
        document_id TEXT PRIMARY KEY, content TEXT NOT NULL, metadata_json TEXT NOT NULL, embedding_json TEXT,
        created_at TEXT NOT NULL)"""


def write_demo(folder: Path) -> list[Path]:
    """Returns the sources."""
    story = read_story()
    _put_dated(folder, story["files"])
    crystalyse.write(folder / CRYSTALYSE, story)
    _deepcrew(folder / ".deepcrew", story["synthesis"])
    _definable(folder / "literature/.definable", story["literature"])
    _lauren(folder / "cell-testing", story["cells"])
    _pydantic_deep(folder / "diffraction", story["diffraction"])
    return [folder / name for name in (CRYSTALYSE, ".deepcrew", "cell-testing", "diffraction", "literature")]


def write_home_made(folder: Path) -> Path:
    """Files in no framework's format. Returns the one to open with `LOG_FIELDS`; a scan skips the others."""
    _put_dated(folder, read_story()["home_made"]["files"])
    return folder / "furnace-log.csv"


def write_unused(folder: Path) -> None:
    """A discovery for the demo to set aside."""
    cache = json.loads((folder / DISCOVERIES).read_text(encoding="utf-8"))
    unused = crystalyse.discovery(UNUSED, days_ago(89), formation_energy=-2.21, application="Potassium-ion cathode")
    crystalyse.save_discoveries(folder / CRYSTALYSE, {UNUSED: unused, **cache})


def write_bookings(folder: Path) -> None:
    """Entries that are there when the stores are first read, and that `write_latest` drops."""
    path = folder / ".deepcrew/memory.json"
    _put(path, json.dumps(json.loads(path.read_text(encoding="utf-8")) | _BOOKINGS, indent=2))


def write_latest(folder: Path) -> None:
    """What an agent changes once the stores have been read, so that Overview and Activity have something to show."""
    path = folder / ".deepcrew/memory.json"
    pairs = {key: value for key, value in json.loads(path.read_text(encoding="utf-8")).items() if key not in _BOOKINGS}
    pairs |= {"lab:argon": "Order argon when the gauge shows 50 bar", "project:next": "Make Na3MnTi(PO4)3"}
    _put(path, json.dumps(pairs, indent=2))


def _put_dated(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        last_written = days_ago(min(map(int, re.findall(r"{(\d+)}", text)), default=8)).timestamp()
        os.utime(_put(folder / name, dated(text)), (last_written, last_written))


def _put(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def _deepcrew(folder: Path, story: Fields) -> None:
    logs: dict[str, list[Fields]] = {
        "procedural:planner": [
            {"content": text, "kind": kind, "uses": 2, "last_score": 0.9} for kind, text in story["playbook"]
        ],
        "episodic:default": [
            {"query": query, "response": response, "outcome": outcome, "tags": ["synthesis"], "agent_id": "planner"}
            | {"timestamp": f"{days_ago(days).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}
            for days, query, response, outcome in story["episodes"]
        ],
    }
    pairs = dict(story["entries"])
    for log, items in logs.items():
        pairs |= {f"{log}:{number}": json.dumps(item) for number, item in enumerate(items)}
        ring = {"next": len(items)} if log.startswith("episodic") else {}
        pairs[f"{log}:__meta__"] = json.dumps({"count": len(items), **ring})
    _put(folder / "memory.json", json.dumps(pairs, indent=2))


def _entry(session: str, turn: Turn) -> Fields:
    function = {"name": turn.tool, "arguments": turn.text}
    of_tools: dict[str, Fields] = {
        "call": {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": turn.call, "type": "function", "function": function}],
        },
        "result": {"role": "tool", "content": turn.text, "tool_call_id": turn.call},
    }
    message = of_tools.get(turn.role, {"role": turn.role, "content": turn.text})
    entry = {"memory_id": str(uuid.uuid4()), "session_id": session, "user_id": "amara", "role": message["role"]}
    entry |= {"content": message["content"], "message_data": message if turn.call else None}
    return entry | dict.fromkeys(("created_at", "updated_at"), turn.time.timestamp())


def _definable(folder: Path, story: Fields) -> None:
    lines = (json.dumps(_entry("citations", turn)) for turn in turns_of(story["citations"]))
    _put(folder / "memory/citations/amara.jsonl", "\n".join(lines))
    facts = (Turn(days_ago(days, 20), "atom", text) for days, text in story["facts"])
    with closing(sqlite3.connect(folder / "memory.db")) as database, database:
        database.execute(_DEFINABLE)
        for turn in (*turns_of(story["turns"]), *facts):
            entry = _entry("cycling-review", turn)
            entry["message_data"] = entry["message_data"] and json.dumps(entry["message_data"])
            meaning = json.dumps({"lossless_content": turn.text, "topic": "criteria", "importance": 0.7})
            kind = ("atom", meaning) if turn.role == "atom" else ("message", None)
            database.execute(f"INSERT INTO session_entries VALUES ({', '.join('?' * 10)})", (*entry.values(), *kind))


def _lauren(folder: Path, story: Fields) -> None:
    def message(turn: Turn) -> Fields:
        if turn.role == "call":
            block = {"type": "tool_use", "id": turn.call, "name": turn.tool, "input": json.loads(turn.text)}
            return {"role": "assistant", "content": [block]}
        if turn.role == "result":
            return {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": turn.call, "content": turn.text}],
            }
        return {"role": turn.role, "content": turn.text}

    def when(days: int) -> str:
        return days_ago(days).astimezone(UTC).isoformat()

    folder.mkdir()
    with closing(sqlite3.connect(folder / "agent_memory.db")) as database, database:
        database.executescript(_LAUREN)
        for name, turns in (("cell-protocols", story["protocols"]), ("cell-fading", story["turns"])):
            snapshot = json.dumps({"messages": list(map(message, turns_of(turns))), "summary": None})
            database.execute("INSERT INTO conversations VALUES (?, ?, ?)", (name, snapshot, when(turns[-1][0])))
        database.executemany(
            """INSERT INTO user_memory_facts VALUES (?1, 'kenji', ?2, '["cycling"]', 0.9, ?3, ?3, ?4)""",
            [
                (f"fact-{number}", text, when(days), next(iter(conversation), None))
                for number, (days, text, *conversation) in enumerate(story["facts"], 1)
            ],
        )
        database.executemany(
            """INSERT INTO memory_documents VALUES (?, ?, '{"kind": "protocol"}', NULL, ?)""",
            [(name, text, when(days)) for days, name, text in story["documents"]],
        )


def _pydantic_deep(folder: Path, story: Fields) -> None:
    def message(turn: Turn) -> Fields:
        stamp, tool = {"timestamp": turn.time.isoformat()}, {"tool_name": turn.tool, "tool_call_id": turn.call}
        kind, part = {
            "user": ("request", {"content": turn.text, **stamp, "part_kind": "user-prompt"}),
            "call": ("response", {**tool, "args": turn.text, "part_kind": "tool-call"}),
            "result": ("request", {**tool, "content": turn.text, **stamp, "part_kind": "tool-return"}),
            "assistant": ("response", {"content": turn.text, "part_kind": "text"}),
        }[turn.role]
        return {"parts": [part], **stamp, "kind": kind}

    messages = json.dumps(list(map(message, turns_of(story["turns"]))), indent=2, ensure_ascii=False)
    _put(folder / ".pydantic-deep/sessions/7442e164dd44/messages.json", messages)
