"""Tools over four layers of memory: the session, discoveries, the user's notes and insights."""

from __future__ import annotations

import re
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from memdesk.agents.json_objects import JsonObject, object_of
from memdesk.agents.shared_json import SharedJson
from memdesk.agents.toolset import Toolset, matching, required
from memdesk.features.notes import check_user, notes_path, save_note, save_preferences
from memdesk.formats.document import Document
from memdesk.frameworks.crystalyse.context import INTERACTIONS, PLACEHOLDERS
from memdesk.frameworks.crystalyse.discoveries import DiscoveriesDocument, new_entry
from memdesk.index.clauses import Term
from memdesk.index.folding import fold
from memdesk.index.lookup import newest_in, records_by_id, titles_holding
from memdesk.index.query import Query
from memdesk.index.search import search
from memdesk.model.changes import Edit, Origin, Restore, Update
from memdesk.model.errors import InvalidEditError, MemdeskError, StoreError
from memdesk.model.insights import without_links
from memdesk.model.records import Kind, Record, clip, digest
from memdesk.model.values import shown
from memdesk.workspace import live_sessions
from memdesk.workspace.locations import PathOrUrl
from memdesk.workspace.workspace import FromContent

_NOTES, _CACHE = "crystalyse-notes", "crystalyse-discoveries"
_MOST_HITS = 10
_MOST_DISCOVERIES = 5


class ResearchTools(Toolset):
    """On a folder in Crystalyse's formats. The model chooses neither the folder nor the user."""

    names = (
        "save_to_memory",
        "search_memory",
        "save_discovery",
        "search_discoveries",
        "get_session_context",
        "save_research_note",
        "get_cross_session_insights",
        "update_user_preferences",
    )
    read_only = ("search_memory", "search_discoveries", "get_session_context", "get_cross_session_insights")
    only_adding = ("save_to_memory", "save_research_note")

    def __init__(
        self, folder: PathOrUrl = "~/.crystalyse", user: str = "default", *, home: PathOrUrl | None = None
    ) -> None:
        self._user = check_user(user)
        super().__init__(folder, home)
        self._notes = notes_path(self._folder, user)
        self._cache = Path(self._folder, "discoveries.json")
        self._session: SharedJson | None = None
        self._starting = threading.Lock()

    def add_interaction(self, role: str, text: str) -> None:
        """For the host program, not the model. The last ten are kept, until `close` or the program's end."""
        said = {"role": required(role, "role"), "text": str(text), "time": datetime.now(UTC).isoformat()}
        with self._starting:
            if self._session is None:
                path, lock = live_sessions.begin(self._workspace.home, self._workspace.sources, self._user)
                self._cleanup.callback(self._end_session, path, lock)
                self._session = SharedJson(path, escape=False)
        self._session.change(
            lambda window: window.update(interactions=[*window.get("interactions", ()), said][-INTERACTIONS:])
        )

    def _end_session(self, path: Path, lock: BaseFileLock) -> None:
        with suppress(MemdeskError):
            live_sessions.end(self._workspace.sources, path, lock)
            self._workspace.drop_stores_without_source()

    def save_to_memory(self, fact: str, section: str = "Important Notes") -> str:
        """Save a fact about the user or their work, to be known in later sessions.

        Args:
            fact: One fact that makes sense by itself.
            section: Such as User Preferences, Research Interests, Recent Discoveries or Important Notes.
        """
        heading = clip(required(section, "section").lstrip("# "), 200) or "Important Notes"
        save_note(self._workspace, self._folder, self._user, heading, required(fact, "fact"), Origin.TOOL)
        return f"Saved under {heading}."

    def save_research_note(self, topic: str, content: str) -> str:
        """Save a note on a topic of research.

        Args:
            topic: A few words that name it.
            content: What was learnt.
        """
        return self.save_to_memory(f"{required(topic, 'topic')}: {required(content, 'content')}", "Research Notes")

    def update_user_preferences(self, preferences: JsonObject) -> str:
        """Set preferences of the user. Each replaces an earlier one of its name.

        Args:
            preferences: A JSON object, such as {"units": "eV", "avoid": ["Pb", "Cd"]}.
        """
        chosen = object_of(preferences, "preferences")
        if not chosen:
            raise InvalidEditError("preferences is empty")
        lines = [f"{required(name, 'a name').replace(': ', ' ')}: {shown(value)}" for name, value in chosen.items()]
        change = save_preferences(self._workspace, self._folder, self._user, lines, Origin.TOOL)
        gone = [step.before.text for step in change.steps if step.derived and step.before] if change else []
        return f"Saved: {'; '.join(lines)}" + (f". In place of: {'; '.join(gone)}" if gone else "")

    def search_memory(self, query: str) -> str:
        """Search the saved facts, preferences and notes.

        Args:
            query: A few words.
        """
        found = matching(self._own_notes(), required(query, "query"))
        lines = [f"- [{record.title}] {record.text}" for record in found[:_MOST_HITS]]
        if found[_MOST_HITS:]:
            lines.append(f"… and {len(found) - _MOST_HITS} more")
        return self._noted(
            "search_memory", query, self._notes, Kind.NOTE, "\n".join(lines) or "No note matches.", found[:_MOST_HITS]
        )

    def save_discovery(self, formula: str, properties: JsonObject) -> str:
        """Cache a result, so that it need not be computed again. It replaces an earlier one of the same formula.

        Args:
            formula: A chemical formula, or any name for what was studied.
            properties: A JSON object, such as {"band_gap_eV": 1.8}.
        """
        name = required(formula, "formula").strip()
        entry = new_entry(name, object_of(properties, "properties"))

        def edits_for(document: Document[Any]) -> list[Edit]:
            assert isinstance(document, DiscoveriesDocument)
            wanted = document.member(name, entry)
            (old,) = document.find([wanted])
            return [Update(old, {**old.fields, **entry}) if old else Restore(wanted)]

        self._workspace.commit(FromContent(str(self._cache), _CACHE, edits_for), origin=Origin.TOOL)
        return f"Saved {name}."

    def search_discoveries(self, query: str) -> str:
        """Look for cached results. Do this before computing anything.

        Args:
            query: A formula, or words that must all be in the result.
        """
        index, store = self._workspace.index, str(self._cache)
        spelled = filter(fold, (word.strip(',;:?!"').rstrip(".") for word in required(query, "query").split()))
        words = tuple((Term(re.sub("(?<=[a-z]{4})s$", "", word)),) for word in spelled)

        def look() -> list[Record]:
            if not (words and self._cache.exists()):
                return []
            self._workspace.refresh_store(store, _CACHE)
            hits = search(index, Query(words).within(store), _MOST_DISCOVERIES + 1, ranked=100).ids
            # A word of two letters is found only at the start of one, but O2 should find TiO2.
            if len(query.strip()) < 3:
                hits += titles_holding(index, store, query.strip(), _MOST_DISCOVERIES + 1)
            ids = dict.fromkeys([digest(store, "discoveries", query.strip()), *hits])
            known = records_by_id(index, list(ids))
            return [known[identifier] for identifier in ids if identifier in known]

        every = self._workspace.despite_damage(look)
        found, more = (
            every[:_MOST_DISCOVERIES],
            ["… and more; add a word to narrow it"] if every[_MOST_DISCOVERIES:] else [],
        )
        answer = "\n".join([*map(_discovery_line, found), *more]) or "No discovery matches."
        return self._noted("search_discoveries", query, self._cache, Kind.DISCOVERY, answer, found)

    def get_session_context(self) -> str:
        """Get the last interactions of this session, what is known of the user, and the newest discoveries."""
        said = self._session.read().get("interactions", ()) if self._session else ()
        notes = self._own_notes()
        preferences = [record for record in notes if record.title in ("User Preferences", "Research Interests")]
        of_the_user = preferences[: 2 * _MOST_HITS]
        latest = [note for note in notes if note not in preferences][-_MOST_HITS:]
        newest, problems = self._workspace.despite_damage(self._newest_discoveries)
        parts = {
            "This session": [f"{each.get('role')}: {each.get('text')}" for each in said],
            "The user": [f"- {record.text}" for record in of_the_user],
            "Latest notes": [f"- {record.text}" for record in latest],
            "Newest discoveries": [*map(_discovery_line, newest), *problems],
        }
        answer = "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in parts.items() if lines)
        answer, given = answer or "Nothing is remembered yet.", [*of_the_user, *latest, *newest]
        return self._noted("get_session_context", "", self._notes, Kind.NOTE, answer, given)

    def get_cross_session_insights(self) -> str:
        """Get the latest insights on the user's research: focus areas, what has worked, and next steps."""
        path = Path(self._folder, f"insights_{self._user}.md")
        text, records = self._read(path, "crystalyse-insights")
        bare = without_links(text).strip()
        answer = bare[:8000] or "No insights have been generated yet."
        given = [record for record in records if without_links(record.text).strip()[:80] in answer]
        return self._noted("get_cross_session_insights", "", path, Kind.INSIGHT, answer, given)

    def _own_notes(self) -> list[Record]:
        records = self._read(self._notes, _NOTES)[1]
        return [r for r in records if r.text not in PLACEHOLDERS and not r.text.startswith("*File created: ")]

    def _newest_discoveries(self) -> tuple[list[Record], list[str]]:
        """Those, and why they cannot be read."""
        try:
            self._workspace.refresh_store(str(self._cache), _CACHE)
        except StoreError as error:
            return [], [str(error)]
        return newest_in(self._workspace.index, str(self._cache), Kind.DISCOVERY, 3), []


def _discovery_line(record: Record) -> str:
    saved = f" (saved {record.time:%Y-%m-%d})" if record.time else ""
    return f"- {record.title}: {shown(record.fields.get('properties', record.fields))}{saved}"
