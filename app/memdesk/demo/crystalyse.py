"""Writing Crystalyse's stores as Crystalyse does."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memdesk.demo.story import Turn, days_ago, turns_of
from memdesk.model.values import Fields

_TABLES = """
    CREATE TABLE IF NOT EXISTS agent_sessions (
        session_id TEXT PRIMARY KEY,
        created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP
    );
    CREATE TABLE IF NOT EXISTS agent_messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, message_data TEXT NOT NULL,
        created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
        FOREIGN KEY (session_id) REFERENCES agent_sessions (session_id) ON DELETE CASCADE
    )"""


def discovery(formula: str, moment: datetime, **properties: Any) -> Fields:
    local = moment.replace(tzinfo=None, microsecond=0)
    return {"formula": formula, "properties": properties, "timestamp": local.isoformat(), "cached_at": str(local)}


def save_discoveries(folder: Path, cache: Fields) -> None:
    (folder / "discoveries.json").write_text(json.dumps(cache, indent=2, ensure_ascii=False), encoding="utf-8")


def add_turns(folder: Path, session: str, turns: Iterable[Turn]) -> None:
    (folder / "sessions").mkdir(exist_ok=True)
    rows = [(session, json.dumps(_item(turn)), f"{turn.time.astimezone(UTC):%Y-%m-%d %H:%M:%S}") for turn in turns]
    with closing(sqlite3.connect(folder / "sessions" / f"{session}.db")) as database, database:
        database.executescript(_TABLES)
        database.execute("INSERT OR IGNORE INTO agent_sessions VALUES (?, ?, ?)", (session, rows[0][2], rows[-1][2]))
        database.executemany("INSERT INTO agent_messages VALUES (NULL, ?, ?, ?)", rows)


def _item(turn: Turn) -> Fields:
    return {
        "call": {"type": "function_call", "call_id": turn.call, "name": turn.tool, "arguments": turn.text},
        "result": {"type": "function_call_output", "call_id": turn.call, "output": turn.text},
    }.get(turn.role, {"content": turn.text, "role": turn.role})


def write(folder: Path, story: Fields) -> None:
    names = ("formation_energy", "band_gap", "application", "space_group")
    cache = {
        formula: discovery(formula, days_ago(days, nth), **dict(zip(names, values, strict=True)))
        for nth, (formula, *values, days) in enumerate(sorted(story["discoveries"], key=lambda row: -row[-1]))
    }
    save_discoveries(folder, cache)
    for session in story["sessions"]:
        add_turns(folder, session["name"], turns_of(session["turns"]))
    first, last = (days_ago(days).replace(tzinfo=None).isoformat() for days in (88, 1))
    profile = {"user_id": "default", "creation_date": first, "last_updated": last, "interaction_count": 16}
    profile |= {"preferred_mode": "rigorous", "domain_expertise": {"batteries": 0.9}}
    (folder / "user_preferences").mkdir()
    (folder / "user_preferences/user_profiles.json").write_text(json.dumps({"default": profile}, indent=2), "utf-8")
