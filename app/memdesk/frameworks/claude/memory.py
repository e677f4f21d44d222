"""Claude Code's auto memory: an index, MEMORY.md, that every session is given, and topics that are read on demand."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import unquote

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.loading import outside_code, settings_in, texts_in
from memdesk.formats.markdown.format import FileDocument, Markdown
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaws, Repairs
from memdesk.frameworks.claude.instructions import encoded, root
from memdesk.frameworks.claude.text import (
    MOST_LINES,
    MOST_UNITS,
    body_of,
    front_matter_of,
    index_as_loaded,
    kept_lines,
    units,
)
from memdesk.model.changes import Create, Delete, Template
from memdesk.model.previews import Fate, Mark, Preview, Question, Unseen, marks_by_line
from memdesk.model.records import Kind, clip, collection_id
from memdesk.model.review import Check, Flaw
from memdesk.storage.files.textfile import TextFile

_INDEX = "MEMORY.md"
_AGENTS_OWN = ("agent-memory", "agent-memory-local")
_LINK = re.compile(r"\]\(\s*<?([^()<>#]+?\.md)(?:#[^()<>]*)?>?(?:\s+\"[^\"]*\")?\s*\)")


def _home_of(path: PurePath) -> PurePath | None:
    """The folder of the index that a note belongs to. Topics may lie in folders of their own."""
    for folder in path.parents[:3]:
        above = folder.parent.parent
        in_project = folder.name == "memory" and above.name == "projects"
        if in_project and (above.parent.name == ".claude" or folder.parent.name[:1] == "-" or above.parent == root()):
            return folder
        if folder.parent.name in _AGENTS_OWN and (above.name == ".claude" or above == root()):
            return folder
    return None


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
        if _home_of(probe.path):
            return Match.CERTAIN
        if not probe.path.with_name(_INDEX).exists():
            return Match.NO
        is_moved = any(os.path.realpath(place) == str(probe.path.parent) for _, place in self.usual_places()[1:])
        return Match.CERTAIN if is_moved else Match.BY_FORMAT

    def parse(self, backing: TextFile) -> MemoryDocument:
        return MemoryDocument(self, backing)

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as file:
            return list(self.parse(file).flaws()) if file.exists else []

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.as_utf8(data, bom_harms=False)

    def title_of(self, path: PurePath) -> str:
        home = _home_of(path) or path.parent
        owner = home.parent.name if home.name == "memory" else home.name
        return f"{owner.removeprefix(encoded(Path.home())).strip('-') or '~'} / {path.relative_to(home).as_posix()}"

    def name_fault(self, path: PurePath) -> str | None:
        return None if path.suffix == ".md" and _home_of(path) else "it would be no Markdown file in a memory folder"

    def removal_fault(self, path: PurePath) -> str | None:
        return (
            f"{_INDEX} is the agent's index: it can be cleared, but not deleted or renamed"
            if path.name == _INDEX
            else None
        )

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        template = Template(Kind.NOTE, "Topic note", key="File name", is_file=True)
        return [(folder, template) for folder in dict.fromkeys(str(Path(store).parent) for store in stores)]


class MemoryDocument(FileDocument, Recall):
    @property
    def _index(self) -> Path:
        return Path(_home_of(self.backing.path) or self.backing.path.parent, _INDEX)

    def _index_file(self) -> TextFile:
        with self.format.connect(str(self._index), write=False) as file:
            return file

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return list(index_as_loaded(self._index, text).unseen) if self.backing.path == self._index else []

    def preview(self, question: Question) -> Preview:
        file = self._index_file()
        if file.encoding.codec.startswith(("utf-16", "utf-32")):
            return Preview(notes=[f"The agent is given only garbled text, because {_INDEX} {file.why_not_plain()}."])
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
            is_named = self._is_named_in(loaded.text)
            why = "a topic is read only when the agent opens it" if is_named else "no line that is given points to it"
            own = collection_id(self.location, self.backing.path.name)
            marks = [Mark(own, self.backing.path.name, Fate.LEFT_OUT, why)]
        notes = [f"The head of {_INDEX}, as every session is given it: {MOST_LINES} lines at most."]
        notes += ["The agent is told that the rest was cut."] if loaded.unseen else []
        return Preview(loaded.text, marks, notes, MOST_UNITS, units(loaded.text))

    def _is_named_in(self, index: str) -> bool:
        """Whether the index points to this note. An index may be free text, so any mention of the file counts."""
        path = self.backing.path
        return bool(re.search(rf"(?<![\w.-]){re.escape(path.name)}|\[\[{re.escape(path.stem)}\]\]", unquote(index)))

    def flaws(self) -> Iterator[Flaw]:
        path, index = self.backing.path, self._index
        if path == index:
            for record in self.records():
                links = [link for link in _LINK.findall(outside_code(record.text)) if "://" not in link]
                gone = [link for link in links if not _is_there(index.parent, link)]
                if gone and not record.text.startswith("<!--"):
                    is_pointer = gone == links and record.text.startswith(("[", "**[")) and "\n" not in record.text
                    fix = ("Delete the line", [Delete(record)]) if is_pointer else ()
                    yield Flaw(Check.DAMAGED, f"{_INDEX} points to {gone[0]}, which does not exist", [record], *fix)
        elif not self._is_named_in(body_of(self._index_file().text)):
            reason = f"No line of {_INDEX} points to {path.name}, so the agent is not told of it"
            line = self._index_line()
            adding = Create(store=str(index), format=self.format.name, text=line)
            adding = adding if index.exists() else replace(adding, text=f"- {line}", is_file=True)
            yield Flaw(Check.UNSEEN, reason, self.records(), f"Add a line to {_INDEX}", [adding])

    def _index_line(self) -> str:
        said = dict(
            re.findall(r"(?m)^(name|description):[ \t]*[\"']?(\w.*?)[\"']?\s*$", front_matter_of(self.backing.text))
        )
        hint = said.get("description") or next((clip(record.text, 80) for record in self.records()), "")
        link = self.backing.path.relative_to(self._index.parent).as_posix().replace(" ", "%20")
        return " — ".join(filter(None, [f"[{said.get('name', self.backing.path.stem)}]({link})", hint]))


def _is_there(folder: Path, link: str) -> bool:
    names = (os.path.expanduser(name) for name in (link, unquote(link)))  # noqa: PTH111
    return any(os.path.exists(folder / name) for name in names)  # noqa: PTH110
