"""Claude Code's auto memory: an index, MEMORY.md, that every session is given, and topics that are read on demand."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.loading import javascript_length, settings_in, texts_in
from memdesk.formats.markdown.format import FileDocument, Markdown, new_notes_beside
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw, Flaws, Repairs
from memdesk.frameworks.claude.flaws import LinkCheck
from memdesk.frameworks.claude.folders import INDEX, NOT_LOADED, is_kept_by_hand, is_loaded, memory_folder_of
from memdesk.frameworks.claude.instructions import encoded, root
from memdesk.frameworks.claude.projects import gone_project
from memdesk.frameworks.claude.text import (
    MOST_CHARACTERS,
    MOST_LINES,
    index_as_loaded,
    kept_lines,
)
from memdesk.frameworks.claude.topics import points_to
from memdesk.model.changes import Template
from memdesk.model.previews import Fate, Mark, Preview, Question, Unseen, marks_by_line
from memdesk.model.records import collection_id
from memdesk.storage.files.textfile import TextFile


class AutoMemory(Markdown, Repairs, Flaws):
    name = "claude-memory"
    framework = "Claude Code"
    comes_and_goes = True

    def usual_places(self) -> list[tuple[str, Path]]:
        moved = texts_in(settings_in(root() / "settings.json").get("autoMemoryDirectory"))
        return [(self.framework, Path(os.path.expanduser(place))) for place in (str(root()), *moved)]  # noqa: PTH111

    def detect(self, probe: Probe) -> Match:
        if probe.suffix != ".md":
            return Match.NO
        if memory_folder_of(probe.path):
            return Match.CERTAIN
        if not probe.path.with_name(INDEX).exists():
            return Match.NO
        is_moved = any(os.path.realpath(place) == str(probe.path.parent) for _, place in self.usual_places()[1:])
        return Match.CERTAIN if is_moved else Match.BY_FORMAT

    def parse(self, backing: TextFile) -> MemoryDocument:
        return MemoryDocument(self, backing)

    def notice_on(self, location: str) -> str:
        return gone_project(location)

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as file:
            return list(self.parse(file).flaws()) if file.exists else []

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.as_utf8(data, bom_harms=False)

    def title_of(self, path: PurePath) -> str:
        folder = memory_folder_of(path) or path.parent
        if is_kept_by_hand(folder):
            owner = folder.parent.parent.name
        else:
            owner = folder.parent.name if folder.name == "memory" else folder.name
        return f"{owner.removeprefix(encoded(Path.home())).strip('-') or '~'} / {path.relative_to(folder).as_posix()}"

    def name_fault(self, path: PurePath) -> str | None:
        is_note = path.suffix == ".md" and memory_folder_of(path)
        return None if is_note else "it would be no Markdown file in a memory folder"

    def removal_fault(self, path: PurePath) -> str | None:
        if path.name == INDEX:
            return f"{INDEX} is the agent's index: it can be cleared, but not deleted or renamed"
        return None

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        return new_notes_beside(stores, "Topic note")


class MemoryDocument(FileDocument, Recall):
    @property
    def _index(self) -> Path:
        return Path(memory_folder_of(self.backing.path) or self.backing.path.parent, INDEX)

    def _index_file(self) -> TextFile:
        with self.format.connect(str(self._index), write=False) as file:
            return file

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        is_cut = self.backing.path == self._index and is_loaded(self._index.parent)
        return list(index_as_loaded(self._index, text).unseen) if is_cut else []

    def preview(self, question: Question) -> Preview:
        if not is_loaded(self._index.parent):
            return Preview(notes=[NOT_LOADED], unknown="Claude Code reads this folder only if it is told to")
        file = self._index_file()
        if file.encoding.codec.startswith(("utf-16", "utf-32")):
            return Preview(notes=[f"The agent is given only garbled text, because {INDEX} {file.why_not_plain()}."])
        text = file.data.decode(errors="replace")
        loaded = index_as_loaded(self._index, text)
        if self.backing.path == self._index:
            kept, why = {number for number, _ in kept_lines(text)}, "block comments are taken out"
            comments = {r.id for r in self.records() if r.position not in kept}
            marks = [
                each._replace(fate=Fate.LEFT_OUT, reason=why) if each.id in comments else each
                for each in marks_by_line(self.records(), loaded.unseen)
            ]
        else:
            is_named = points_to(loaded.text, self.backing.path, self.backing.text)
            why = "a topic is read only when the agent opens it" if is_named else "no line that is given points to it"
            own = collection_id(self.location, self.backing.path.name)
            marks = [Mark(own, self.backing.path.name, Fate.LEFT_OUT, why)]
        notes = [f"The head of {INDEX}, as every session is given it: {MOST_LINES} lines at most."]
        if loaded.unseen:
            notes.append("The agent is told that the rest was cut.")
        return Preview(loaded.text, marks, notes, MOST_CHARACTERS, javascript_length(loaded.text))

    def flaws(self) -> Iterator[Flaw]:
        return LinkCheck(self, self._index).flaws()
