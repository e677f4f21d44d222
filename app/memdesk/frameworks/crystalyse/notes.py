"""memory_{user}.md and insights_{user}.md."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from datetime import date, datetime
from pathlib import Path, PurePath
from typing import ClassVar

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.markdown.blocks import Block, scan
from memdesk.formats.markdown.format import FileDocument, Markdown
from memdesk.formats.notes import UserInsights, UserNotes
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall, RecallRules
from memdesk.formats.repairs import Repairs
from memdesk.frameworks.crystalyse import context
from memdesk.model.changes import Template
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Kind, Record
from memdesk.model.times import parse_time
from memdesk.storage.files.lines import with_plain_breaks
from memdesk.storage.files.textfile import TextFile

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PREFERENCES = "User Preferences"
_SAVED_ON = re.compile(r"\s*\(\d{4}-\d\d-\d\d\)$")


class _UserFile(Markdown, Repairs, RecallRules):
    framework = "Crystalyse"
    previews_as_a_whole = True
    prefix: ClassVar[str]
    # The library's title, and the one in its documentation.
    titles: ClassVar[tuple[str, ...]]

    def __init__(self, family: context.Family) -> None:
        self.family = family

    def detect(self, probe: Probe) -> Match:
        if not (probe.name.startswith(self.prefix) and probe.suffix == ".md"):
            return Match.NO
        at_home = probe.path.parent.name == ".crystalyse" or probe.path.with_name("discoveries.json").exists()
        return Match.CERTAIN if at_home or " ".join(probe.head[:200].split()).startswith(self.titles) else Match.NO

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.as_utf8(data, bom_harms=False)

    def parse(self, backing: TextFile) -> UserDocument:
        return UserDocument(self, backing)

    def bare_text(self, record: Record) -> str:
        """Crystalyse ends a note with the day on which it was saved. Any other date is part of the fact."""
        return _SAVED_ON.sub("", record.text)

    def user_of(self, path: PurePath) -> str | None:
        return path.stem[len(self.prefix) :] if path.name.lower().startswith(self.prefix) else None


class UserDocument(FileDocument, Recall):
    format: _UserFile

    def preview(self, question: Question) -> Preview:
        path = self.backing.path
        user = question.user or self.format.user_of(path) or "default"
        return context.preview(self.format.family, path.parent, user, question)

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return context.unseen_lines(self.format.kind, text)


class Notes(_UserFile, UserNotes):
    name = "crystalyse-notes"
    prefix = "memory_"
    titles = ("# CrystaLyse Memory", "# Research Preferences")

    def placeholders(self) -> Container[str]:
        return context.PLACEHOLDERS

    def new_item(self, text: str, section: str | None, time: datetime | None) -> tuple[str, str | None]:
        day = time.astimezone().date() if time else date.today()
        return text if _SAVED_ON.search(text) else f"{text} ({day})", section or "Important Notes"

    def notes_path(self, folder: str, user: str) -> Path:
        return Path(folder, f"{self.prefix}{user}.md")

    def with_note(self, text: str, *, user: str, section: str, note: str) -> str:
        first, *rest = with_plain_breaks(note).strip().split("\n")
        item = [f"- {first} ({date.today()})", *(f"    {line}".rstrip() for line in rest)]
        return _with_items(text, user=user, section=section, items=item, replaces=())

    def with_preferences(self, text: str, *, user: str, preferences: Sequence[str]) -> str:
        items = [f"- {' '.join(preference.split())}" for preference in preferences]
        return _with_items(text, user=user, section=_PREFERENCES, items=items, replaces=set(map(_preference_in, items)))


def _preference_in(item: str) -> str:
    """What a list item such as “- Units: eV” sets."""
    return item.partition(": ")[0].lower()


def _with_items(text: str, *, user: str, section: str, items: list[str], replaces: Container[str]) -> str:
    """Add list items at the end of a section, or at its top if Crystalyse gives the agent only its first three lines.

    A new file has Crystalyse's title and sections, but none of its placeholders.
    """
    blank = f"# CrystaLyse Memory - User {user}\n" + "".join(f"\n## {name}\n" for name in context.TEMPLATE)
    rows = (text if text.strip() else blank).rstrip("\n").split("\n")
    headings = scan(rows)[1]
    found = next((h for h in headings if h.level == 2 and h.text.lower() == section.lower()), None)
    if found is None:
        known = next((name for name in context.TEMPLATE if name.lower() == section.lower()), section)
        return "\n".join([*rows, "", f"## {known}", *items, ""])
    start, end = found.line + 1, next((h.line for h in headings if h.line > found.line), len(rows))
    own = [row for row in rows[start:end] if _preference_in(row) not in replaces]
    after_last_item = max((n + 1 for n, row in enumerate(own) if row.strip()), default=0)
    place = 0 if found.text in context.IN_CONTEXT else after_last_item
    rows[start:end] = [*own[:place], *items, *own[place:]]
    return "\n".join([*rows, ""])


class Insights(_UserFile, UserInsights):
    name = "crystalyse-insights"
    prefix = "insights_"
    titles = ("# Weekly Materials Insights", "# Research Insights")
    kind = Kind.INSIGHT
    templates = (Template(Kind.INSIGHT, "Insight", key="Section"),)

    def insights_path(self, folder: str, user: str) -> Path:
        return Path(folder, f"{self.prefix}{user}.md")

    def time_of(self, block: Block, rows: Sequence[str]) -> datetime | None:
        """The date in the title of its block, or on the line below that."""
        if not block.headings:
            return None
        line = block.headings[0].line
        dated = _DATE.search("\n".join(rows[line : line + 2]))
        return parse_time(dated[0]) if dated else None

    def new_item(self, text: str, section: str | None, time: datetime | None) -> tuple[str, str | None]:
        return text, section or "Notes"
