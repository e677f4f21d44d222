"""memory_{user}.md and insights_{user}.md."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from datetime import date, datetime
from pathlib import PurePath
from typing import ClassVar

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.markdown.blocks import Block
from memdesk.formats.markdown.format import FileDocument, Markdown
from memdesk.formats.probe import Probe
from memdesk.frameworks.crystalyse import context
from memdesk.model.changes import Template
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Kind
from memdesk.model.times import parse_time
from memdesk.storage.files.textfile import TextFile

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATED = re.compile(r"\(\d{4}-\d\d-\d\d\)$")


class _UserFile(Markdown):
    framework = "Crystalyse"
    prefix: ClassVar[str]
    # The library's title, and the one in its documentation.
    titles: ClassVar[tuple[str, ...]]

    def detect(self, probe: Probe) -> Match:
        if not (probe.name.startswith(self.prefix) and probe.suffix == ".md"):
            return Match.NO
        at_home = probe.path.parent.name == ".crystalyse" or probe.path.with_name("discoveries.json").exists()
        return Match.CERTAIN if at_home or " ".join(probe.head[:200].split()).startswith(self.titles) else Match.NO

    previews_as_a_whole = True

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.as_utf8(data, bom_harms=False)

    def parse(self, backing: TextFile) -> UserDocument:
        return UserDocument(self, backing)

    def user_of(self, path: PurePath) -> str | None:
        return path.stem[len(self.prefix) :] if path.name.lower().startswith(self.prefix) else None


class UserDocument(FileDocument):
    def preview(self, question: Question) -> Preview:
        path = self.backing.path
        return context.preview(path.parent, question.user or self.format.user_of(path) or "default", question)

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return context.unseen_lines(self.format.kind, text)


class Notes(_UserFile):
    name = "crystalyse-notes"
    prefix = "memory_"
    titles = ("# CrystaLyse Memory", "# Research Preferences")

    def placeholders(self) -> Container[str]:
        return context.PLACEHOLDERS

    def new_item(self, text: str, section: str | None) -> tuple[str, str | None]:
        return text if _DATED.search(text) else f"{text} ({date.today()})", section or "Important Notes"


class Insights(_UserFile):
    name = "crystalyse-insights"
    prefix = "insights_"
    titles = ("# Weekly Materials Insights", "# Research Insights")
    kind = Kind.INSIGHT
    templates = (Template(Kind.INSIGHT, "Insight", key="Section"),)

    def time_of(self, block: Block, rows: Sequence[str]) -> datetime | None:
        """The date in the title of its block, or on the line below that."""
        if not block.headings:
            return None
        line = block.headings[0].line
        dated = _DATE.search("\n".join(rows[line : line + 2]))
        return parse_time(dated[0]) if dated else None

    def new_item(self, text: str, section: str | None) -> tuple[str, str | None]:
        return text, section or "Notes"
