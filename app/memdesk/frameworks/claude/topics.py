"""The names by which the notes of Claude Code's memory link to each other."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import unquote

from memdesk.formats.links import link_key, wiki_links_in
from memdesk.formats.loading import text_of
from memdesk.frameworks.claude.text import front_matter_of
from memdesk.storage.files.versions import cached_by_version


def described(text: str) -> dict[str, str]:
    """The name and the description in a note's front matter."""
    return dict(re.findall(r"(?m)^(name|description):[ \t]*[\"']?(\w.*?)[\"']?\s*$", front_matter_of(text)))


def topic_keys(home: Path) -> set[str]:
    """A link may give the name of a note's file, or the name in its front matter."""
    return {key for path in home.rglob("*.md") for key in _keys_of(path)}


@cached_by_version  # each note with a link asks about all the others
def _keys_of(path: Path) -> tuple[str, str]:
    return link_key(path.stem), link_key(described(text_of(path) or "").get("name", path.stem))


def topic_key(link: str) -> str:
    return link_key(link.rpartition("/")[2])


def points_to(index: str, path: Path, text: str) -> bool:
    """Whether an index points to the note with this path and text. It may be free text, so any mention counts."""
    names = {link_key(name) for name in (path.stem, described(text).get("name", path.stem))}
    is_linked = any(topic_key(name) in names for name in wiki_links_in(index))
    return is_linked or bool(re.search(rf"(?<![\w.-]){re.escape(path.name)}", unquote(index)))
