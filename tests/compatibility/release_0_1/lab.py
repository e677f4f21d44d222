"""The stores that the program works on, as their frameworks write them."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta

SAID = [
    ("user", "Find a lead-free perovskite absorber"),
    ("assistant", "CsSnI3 has a band gap of 1.3 eV."),
    ("user", "Is that lead-free perovskite stable?"),
    ("assistant", "It oxidises in air within 2 h."),
    ("user", "We always anneal under argon."),
    ("assistant", "Noted, argon it is."),
    ("user", "Suggest another lead-free perovskite"),
    ("assistant", "BaZrS3 is stable in air."),
    ("user", "Thank you"),
    ("assistant", "You are welcome."),
]


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.crystalyse = folder / ".crystalyse"
        self.cache = self.crystalyse / "discoveries.json"
        self.notes = self.crystalyse / "memory_ana.md"
        self.chats = self.crystalyse / "chats.db"
        self.pairs = folder / ".deepcrew/memory.json"
        self.entries = folder / ".definable/memory/review/ana.jsonl"
        self.topic = folder / ".deep/memory/main/furnace.md"

        cache = {"LiCoO2": discovery("LiCoO2", 0, energy=-2.45, tags=["dft"]), "TiO2": discovery("TiO2", 90, gap=3.2)}
        write(self.cache, json.dumps(cache, indent=2))
        write(self.notes, "# CrystaLyse Memory - User ana\n\n## Important Notes\n- The oven is hot\n- Coral is pale\n")
        write(self.pairs, json.dumps({"sample-a": "Stored in the glovebox", "sample-b": "Stored in the glovebox"}))
        message = {"memory_id": "m1", "session_id": "review", "user_id": "ana", "role": "user", "content": "Sleep more"}
        write(self.entries, json.dumps(message | {"created_at": 1772877264, "updated_at": 1772877264}) + "\n")
        write(self.topic.with_name("MEMORY.md"), "- Calibrate the balance\n")
        write(self.topic, "- The furnace needs a new thermocouple\n")
        self._write_chats()

    def _write_chats(self):
        with closing(sqlite3.connect(self.chats)) as database, database:
            database.executescript(
                """PRAGMA synchronous = OFF;
                CREATE TABLE agent_sessions (session_id TEXT PRIMARY KEY,
                    created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP);
                CREATE TABLE agent_messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL,
                    message_data TEXT NOT NULL, created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP);
                INSERT INTO agent_sessions (session_id) VALUES ('solar'), ('booking');"""
            )
            rows = [("solar", *said) for said in SAID] + [("booking", "user", "Book the beamline")]
            database.executemany(
                "INSERT INTO agent_messages (session_id, message_data) VALUES (?, ?)",
                [(session, json.dumps({"role": role, "content": text})) for session, role, text in rows],
            )

    def messages(self, session):
        with closing(sqlite3.connect(self.chats)) as database:
            rows = database.execute("SELECT message_data FROM agent_messages WHERE session_id = ?", (session,))
            return [json.loads(data) for (data,) in rows]

    def discoveries(self):
        return json.loads(self.cache.read_text())

    def energy(self):
        return self.discoveries()["LiCoO2"]["properties"]["energy"]

    def save(self, cache):
        self.cache.write_text(json.dumps(cache, indent=2))

    def save_as_an_agent(self, stale, formula):
        """Write back a copy that was read earlier, with one discovery more."""
        stale[formula] = discovery(formula, 0)
        self.save(stale)


def discovery(formula, days_old, **properties):
    saved = datetime.now() - timedelta(days_old)
    return {"formula": formula, "properties": properties, "timestamp": saved.isoformat()}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
