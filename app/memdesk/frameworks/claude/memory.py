"""Claude Code's auto memory: an index, MEMORY.md, that every session is given, and topics that are read on demand."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path, PurePath
from urllib.parse import unquote

from memdesk.formats import repairs
from memdesk.formats.format import Match
from memdesk.formats.links import dead_wiki_links, link_key, wiki_links_in
from memdesk.formats.loading import javascript_length, outside_code, settings_in, text_of, texts_in
from memdesk.formats.markdown.format import FileDocument, Markdown, new_notes_beside
from memdesk.formats.markdown.nesting import context_in
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.repairs import Flaw, Flaws, Repairs
from memdesk.frameworks.claude.instructions import encoded, root
from memdesk.frameworks.claude.projects import gone_project
from memdesk.frameworks.claude.text import (
    MOST_CHARACTERS,
    MOST_LINES,
    body_of,
    index_as_loaded,
    kept_lines,
)
from memdesk.frameworks.claude.topics import described, topic_keys
from memdesk.model.changes import Create, Delete, Template
from memdesk.model.previews import Fate, Mark, Preview, Question, Unseen, marks_by_line
from memdesk.model.records import clip, collection_id
from memdesk.model.review import Check
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.files.versions import cached_by_version

_INDEX = "MEMORY.md"
_AGENTS_OWN = ("agent-memory", "agent-memory-local")
_MANY_POINTERS = 5
_CLOSE_NAME = 0.75  # how alike two names must be for a link to the one to mean the other
_NOT_LOADED = (
    "Claude Code does not load this folder by itself, and no setting or link of yours leads to it. "
    "The agent reads it only where a context file or a hook says so."
)
_WHOLE_LINK = re.compile(r"\[[^\]]*\]\([^()]*\)")
_LINK = re.compile(r"\]\(\s*<?([^()<>#]+?\.md)(?:#[^()<>]*)?>?(?:\s+\"[^\"]*\")?\s*\)")
_text_of = cached_by_version(text_of)


def _home_of(path: PurePath) -> PurePath | None:
    """The folder of the index that a note belongs to. Topics may lie in folders of their own."""
    for folder in path.parents[:3]:
        above = folder.parent.parent
        in_project = folder.name == "memory" and above.name == "projects"
        if in_project and (above.parent.name == ".claude" or folder.parent.name[:1] == "-" or above.parent == root()):
            return folder
        if _is_kept_by_hand(folder):
            return folder
        if folder.parent.name in _AGENTS_OWN and (above.name == ".claude" or above == root()):
            return folder
    return None


def _is_kept_by_hand(folder: PurePath) -> bool:
    """People keep memory in a project's .claude/memory, where Claude Code does not look by itself."""
    return folder.name == "memory" and folder.parent.name == ".claude"


def _is_loaded(home: Path) -> bool:
    """Whether Claude Code gives this folder's index to a session, as it does if a setting or a link leads there."""
    if not _is_kept_by_hand(home):
        return True
    files = (root() / "settings.json", home.parent / "settings.json", home.parent / "settings.local.json")
    named = [place for file in files for place in texts_in(settings_in(file).get("autoMemoryDirectory"))]
    places = [str(root() / "projects" / encoded(home.parents[1]) / "memory"), *map(os.path.expanduser, named)]
    return any(os.path.realpath(home.parents[1] / place) == os.path.realpath(home) for place in places)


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

    def notice_on(self, location: str) -> str:
        return gone_project(location)

    def flaws(self, location: str) -> list[Flaw]:
        with self.connect(location, write=False) as file:
            return list(self.parse(file).flaws()) if file.exists else []

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        return repairs.as_utf8(data, bom_harms=False)

    def title_of(self, path: PurePath) -> str:
        home = _home_of(path) or path.parent
        owner = home.parent.name if home.name == "memory" else home.name
        owner = home.parent.parent.name if _is_kept_by_hand(home) else owner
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
        return new_notes_beside(stores, "Topic note")


class MemoryDocument(FileDocument, Recall):
    @property
    def _index(self) -> Path:
        return Path(_home_of(self.backing.path) or self.backing.path.parent, _INDEX)

    def _index_file(self) -> TextFile:
        with self.format.connect(str(self._index), write=False) as file:
            return file

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        is_cut = self.backing.path == self._index and _is_loaded(self._index.parent)
        return list(index_as_loaded(self._index, text).unseen) if is_cut else []

    def preview(self, question: Question) -> Preview:
        if not _is_loaded(self._index.parent):
            return Preview(notes=[_NOT_LOADED], unknown="Claude Code reads this folder only if it is told to")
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
        if loaded.unseen:
            notes.append("The agent is told that the rest was cut.")
        return Preview(loaded.text, marks, notes, MOST_CHARACTERS, javascript_length(loaded.text))

    def _is_named_in(self, index: str) -> bool:
        """Whether the index points to this note. An index may be free text, so any mention of the file counts."""
        path = self.backing.path
        names = {link_key(name) for name in (path.stem, described(self.backing.text).get("name", path.stem))}
        is_linked = any(_topic_key(name) in names for name in wiki_links_in(index))
        return is_linked or bool(re.search(rf"(?<![\w.-]){re.escape(path.name)}", unquote(index)))

    def flaws(self) -> Iterator[Flaw]:
        yield from self._dead_wiki_links()
        if self.backing.path == self._index:
            yield from self._dead_pointers()
        elif not self._is_named_in(body_of(self._index_file().text)):
            yield from self._missing_pointer()

    @cached_property
    def _topic_keys(self) -> set[str]:
        return topic_keys(self._index.parent)

    def _dead_wiki_links(self) -> Iterator[Flaw]:
        def exists(name: str) -> bool:
            is_file = _is_there(self.backing.path.parent, f"{name}.md")
            return is_file or _topic_key(name) in self._topic_keys

        for record, name, likelihood in dead_wiki_links(self.records(), exists):
            reason = f"{self.backing.path.name} links to [[{name}]], which does not exist"
            detail = "No note in this memory has that name. It was renamed or deleted, or has yet to be written."
            if meant := get_close_matches(_topic_key(name), self._topic_keys, 1, _CLOSE_NAME):
                detail = f"No note has just that name. It may mean {meant[0]}, and the agent may well guess that."
            yield Flaw(Check.DAMAGED, reason, [record], detail=detail, likelihood=min(likelihood, 0.5 if meant else 1))

    def _dead_pointers(self) -> Iterator[Flaw]:
        home = self._index.parent
        pointers = [(record, links) for record in self.records() if (links := _links_in(record.text))]
        dead = [
            (record, links, gone)
            for record, links in pointers
            if (gone := [link for link in links if not _is_there(home, link)])
        ]
        if len(dead) >= _MANY_POINTERS and 2 * len(dead) > len(pointers):
            reason = f"{len(dead):,} of the {len(pointers):,} links in {_INDEX} point to files that do not exist"
            detail = "The index may have been copied here without its topics. If so, look for them before you delete."
            yield Flaw(Check.DAMAGED, reason, [record for record, *_ in dead], detail=detail, likelihood=0.9)
            return
        parents = {row for record in self.records() if (above := context_in(record.extra)) for row in above.parents}
        for record, links, gone in dead:
            reason = f"{_INDEX} points to {gone[0]}, which does not exist"
            if all(link.startswith(("../", "/", "~")) for link in gone):
                detail = "The link leads out of the memory folder, so it may work on the machine where it was written."
                yield Flaw(Check.DAMAGED, reason, [record], detail=detail, likelihood=0.5)
                continue
            detail = "The agent finds nothing when it opens that."
            names = [path.name for path in home.glob("*.md") if link_key(path.stem) == link_key(Path(gone[0]).stem)]
            if names:
                yield Flaw(Check.DAMAGED, reason, [record], detail=f"{detail} It may mean {names[0]}.")
                continue
            is_pointer = gone == links and record.text.startswith(("[", "**[")) and "\n" not in record.text
            fix, edits = (
                ("Delete the line", [Delete(record)]) if is_pointer and record.text not in parents else ("", [])
            )
            # What follows the link may be all that is left of the note.
            says_more = bool(re.search(r"\w", _WHOLE_LINK.sub("", record.text)))
            yield Flaw(Check.DAMAGED, reason, [record], fix, edits, detail, fix_may_lose=says_more)

    def _missing_pointer(self) -> Iterator[Flaw]:
        path, index = self.backing.path, self._index
        reason = f"No line of {_INDEX} points to {path.name}, so the agent is not told of it"
        if not _is_loaded(index.parent):
            if index.exists():
                reason = f"No line of {_INDEX} points to {path.name}"
                yield Flaw(Check.UNSEEN, reason, self.records(), detail=_NOT_LOADED, likelihood=0.4)
            return
        line = self._index_line()
        adding = Create(store=str(index), format=self.format.name, text=line)
        adding = adding if index.exists() else replace(adding, text=f"- {line}", is_file=True)
        detail = f"A session is given only {_INDEX}, and opens a topic when a line there leads to it."
        others = (other for other in sorted(index.parent.glob("*.md")) if other not in (path, index))
        if linking := next((other for other in others if self._is_named_in(_text_of(other) or "")), None):
            detail = f"{detail} {linking.name} mentions this one, so the agent may come to it from there."
        fix = f"Add a line to {_INDEX}"
        yield Flaw(Check.UNSEEN, reason, self.records(), fix, [adding], detail, 0.4 if linking else 1)

    def _index_line(self) -> str:
        said = described(self.backing.text)
        hint = said.get("description") or next((clip(record.text, 80) for record in self.records()), "")
        link = self.backing.path.relative_to(self._index.parent).as_posix().replace(" ", "%20")
        return " — ".join(filter(None, [f"[{said.get('name', self.backing.path.stem)}]({link})", hint]))


def _links_in(text: str) -> list[str]:
    return [] if text.startswith("<!--") else [link for link in _LINK.findall(outside_code(text)) if "://" not in link]


def _topic_key(link: str) -> str:
    return link_key(link.rpartition("/")[2])


def _is_there(folder: Path, link: str) -> bool:
    names = (os.path.expanduser(name) for name in (link, unquote(link)))  # noqa: PTH111
    project = [folder.parents[1]] if _is_kept_by_hand(folder) else []  # where the agent that opens them works
    return any(os.path.exists(place / name) for name in names for place in (folder, *project))  # noqa: PTH110
