"""What Review finds wrong in Claude Code's memory: links that lead nowhere, and topics that nothing leads to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from memdesk.formats.document import Document
from memdesk.formats.links import dead_wiki_links, link_key
from memdesk.formats.loading import outside_code, text_of
from memdesk.formats.markdown.nesting import context_in
from memdesk.formats.repairs import Flaw
from memdesk.frameworks.claude.folders import INDEX, NOT_LOADED, is_kept_by_hand, is_loaded
from memdesk.frameworks.claude.text import (
    body_of,
)
from memdesk.frameworks.claude.topics import described, points_to, topic_key, topic_keys
from memdesk.model.changes import Create, Delete
from memdesk.model.records import Record, clip
from memdesk.model.review import Check
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.files.versions import cached_by_version

_MANY_POINTERS = 5
_CLOSE_NAME = 0.75  # how alike two names must be for a link to the one to mean the other
_WHOLE_LINK = re.compile(r"\[[^\]]*\]\([^()]*\)")
_LINK = re.compile(r"\]\(\s*<?([^()<>#]+?\.md)(?:#[^()<>]*)?>?(?:\s+\"[^\"]*\")?\s*\)")
_text_of = cached_by_version(text_of)


class LinkCheck:
    """Checks one open note, which is the index or a topic."""

    def __init__(self, note: Document[TextFile], index: Path) -> None:
        self._note, self._path, self._index = note, note.backing.path, index
        self._records = list(note.records())

    def flaws(self) -> Iterator[Flaw]:
        yield from self._dead_wiki_links()
        if self._path == self._index:
            yield from self._dead_pointers()
            return
        with self._note.format.connect(str(self._index), write=False) as index:
            is_listed = self._is_named_in(body_of(index.text))
        if not is_listed:
            yield from self._missing_pointer()

    def _is_named_in(self, text: str) -> bool:
        return points_to(text, self._path, self._note.backing.text)

    @cached_property
    def _topic_keys(self) -> set[str]:
        return topic_keys(self._index.parent)

    def _dead_wiki_links(self) -> Iterator[Flaw]:
        def exists(name: str) -> bool:
            is_file = _is_there(self._path.parent, f"{name}.md")
            return is_file or topic_key(name) in self._topic_keys

        for record, name, likelihood in dead_wiki_links(self._records, exists):
            reason = f"{self._path.name} links to [[{name}]], which does not exist"
            detail = "No note in this memory has that name. It was renamed or deleted, or has yet to be written."
            if meant := get_close_matches(topic_key(name), self._topic_keys, 1, _CLOSE_NAME):
                detail = f"No note has just that name. It may mean {meant[0]}, and the agent may well guess that."
            yield Flaw(Check.DAMAGED, reason, [record], detail=detail, likelihood=min(likelihood, 0.5 if meant else 1))

    def _dead_pointers(self) -> Iterator[Flaw]:
        """A pointer is a line of the index with a link to a topic's file."""
        folder = self._index.parent
        pointers = [(record, links) for record in self._records if (links := _links_in(record.text))]
        dead = [
            (record, links, gone)
            for record, links in pointers
            if (gone := [link for link in links if not _is_there(folder, link)])
        ]
        if len(dead) >= _MANY_POINTERS and 2 * len(dead) > len(pointers):
            reason = f"{len(dead):,} of the {len(pointers):,} links in {INDEX} point to files that do not exist"
            detail = "The index may have been copied here without its topics. If so, look for them before you delete."
            yield Flaw(Check.DAMAGED, reason, [record for record, *_ in dead], detail=detail, likelihood=0.9)
            return
        parents = {row for record in self._records if (above := context_in(record.extra)) for row in above.parents}
        for record, links, gone in dead:
            yield self._dead_pointer(record, gone, may_delete=gone == links and record.text not in parents)

    def _dead_pointer(self, record: Record, gone: Sequence[str], *, may_delete: bool) -> Flaw:
        reason = f"{INDEX} points to {gone[0]}, which does not exist"
        if all(link.startswith(("../", "/", "~")) for link in gone):
            detail = "The link leads out of the memory folder, so it may work on the machine where it was written."
            return Flaw(Check.DAMAGED, reason, [record], detail=detail, likelihood=0.5)
        detail = "The agent finds nothing when it opens that."
        wanted = link_key(Path(gone[0]).stem)
        if alike := [path.name for path in self._index.parent.glob("*.md") if link_key(path.stem) == wanted]:
            return Flaw(Check.DAMAGED, reason, [record], detail=f"{detail} It may mean {alike[0]}.")
        is_one_link_line = record.text.startswith(("[", "**[")) and "\n" not in record.text
        fix, edits = ("Delete the line", [Delete(record)]) if may_delete and is_one_link_line else ("", [])
        # What follows the link may be all that is left of the note.
        says_more = bool(re.search(r"\w", _WHOLE_LINK.sub("", record.text)))
        return Flaw(Check.DAMAGED, reason, [record], fix, edits, detail, fix_may_lose=says_more)

    def _missing_pointer(self) -> Iterator[Flaw]:
        path, index = self._path, self._index
        reason = f"No line of {INDEX} points to {path.name}, so the agent is not told of it"
        if not is_loaded(index.parent):
            if index.exists():
                reason = f"No line of {INDEX} points to {path.name}"
                yield Flaw(Check.UNSEEN, reason, self._records, detail=NOT_LOADED, likelihood=0.4)
            return
        line = self._index_line()
        adding = Create(store=str(index), format=self._note.format.name, text=line)
        if not index.exists():
            adding = replace(adding, text=f"- {line}", is_file=True)
        detail = f"A session is given only {INDEX}, and opens a topic when a line there leads to it."
        others = (other for other in sorted(index.parent.glob("*.md")) if other not in (path, index))
        if linking := next((other for other in others if self._is_named_in(_text_of(other) or "")), None):
            detail = f"{detail} {linking.name} mentions this one, so the agent may come to it from there."
        fix = f"Add a line to {INDEX}"
        yield Flaw(Check.UNSEEN, reason, self._records, fix, [adding], detail, 0.4 if linking else 1)

    def _index_line(self) -> str:
        said = described(self._note.backing.text)
        hint = said.get("description") or next((clip(record.text, 80) for record in self._records), "")
        link = self._path.relative_to(self._index.parent).as_posix().replace(" ", "%20")
        return " — ".join(filter(None, [f"[{said.get('name', self._path.stem)}]({link})", hint]))


def _links_in(text: str) -> list[str]:
    return [] if text.startswith("<!--") else [link for link in _LINK.findall(outside_code(text)) if "://" not in link]


def _is_there(folder: Path, link: str) -> bool:
    names = (os.path.expanduser(name) for name in (link, unquote(link)))  # noqa: PTH111
    project = [folder.parents[1]] if is_kept_by_hand(folder) else []  # where the agent that opens them works
    return any(os.path.exists(place / name) for name in names for place in (folder, *project))  # noqa: PTH110
