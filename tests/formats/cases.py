"""One sample store for each way in which a format stores memory, for the suite that they all share."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.helpers import rows_of, sql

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

    def __str__(self):
        return f"{self.format}-{self.sample}-{self.target.split()[0].removeprefix('kind:')}"

    def set_up(self, request, folder):
        """The store, in a copy of its sample."""
        request.getfixturevalue("sample")(self.sample, folder)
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
        return rows_of(self.location)

    def plant_unknown(self):
        table, column = self.case.column
        sql(self.location, f"ALTER TABLE {table} ADD COLUMN their_own TEXT DEFAULT 'x'")
        sql(
            self.location,
            f"UPDATE {table} SET their_own = 'planted', {column} = replace({column}, ?, ?)",
            *self.case.unknown,
        )


_COMMENT = ("\n", "\n<!-- planted -->\n\n")
_SESSION = {
    "sample": "crystalyse",
    "path": ".crystalyse/sessions/solid_electrolytes_rigorous.db",
    "unknown": ('"type"', '"planted": 1e2, "type"'),
    "column": ("agent_messages", "message_data"),
}
_DEEPCREW = {"format": "deepcrew-file", "sample": "deepcrew", "path": ".deepcrew/my_agent_memory.json"}
_DISCOVERY = {"text": json.dumps({"note": TEXT}), "key": "TiO2"}

CASES = [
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
    Case(
        "markdown",
        "markdown",
        "lab notes.md",
        "kind:note crucibles",
        unknown=("# Lab", "<!-- planted -->\n\n# Lab"),
        by_name=True,
    ),
]
