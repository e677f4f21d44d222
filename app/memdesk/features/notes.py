"""Writing to a user's memory file, and to any Markdown file as it is at the moment of writing."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from memdesk.features.feature import Feature
from memdesk.formats.document import Document
from memdesk.formats.markdown.blocks import scan
from memdesk.frameworks.crystalyse.context import IN_CONTEXT, TEMPLATE
from memdesk.model.changes import Change, Edit, Origin, Update
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import clip
from memdesk.storage.files.lines import with_plain_breaks
from memdesk.workspace.workspace import FromContent, Workspace

_PREFERENCES = "User Preferences"


class NotesFeature(Feature):
    def save_preference(self, folder: str, user: str, text: str) -> Change | None:
        return save_preferences(self._workspace, folder, check_user(user), [text])


def check_user(user: str) -> str:
    if not re.fullmatch(r"\w[\w .@+-]{0,99}", user) or ".." in user:
        raise InvalidEditError(
            "a user's name has only letters, digits, spaces and . @ + - _, and is part of a file name"
        )
    return user


def rewrite_text(
    workspace: Workspace,
    path: Path,
    format_name: str,
    rewritten: Callable[[str], str],
    origin: Origin,
    summary: str = "",
) -> Change | None:
    """The file is made if need be."""

    def edits_for(document: Document[Any]) -> list[Edit]:
        whole = document.whole(path.name)
        assert whole is not None
        return [Update(whole, {"text": rewritten(whole.fields["text"])})]

    return workspace.commit(FromContent(str(path), format_name, edits_for), origin=origin, summary=summary)


def notes_path(folder: str, user: str) -> Path:
    return Path(folder, f"memory_{user}.md")


def save_note(workspace: Workspace, folder: str, user: str, section: str, text: str, origin: Origin) -> Change | None:
    first, *rest = with_plain_breaks(text).strip().split("\n")
    item = [f"- {first} ({date.today()})", *(f"    {line}".rstrip() for line in rest)]
    summary = f"Save a note: “{clip(first, 48)}”"
    edit = partial(_with_items, user=user, section=section, items=item, replaces=())
    return rewrite_text(workspace, notes_path(folder, user), "crystalyse-notes", edit, origin, summary)


def save_preferences(
    workspace: Workspace, folder: str, user: str, preferences: Sequence[str], origin: Origin = Origin.USER
) -> Change | None:
    """`name: value` replaces its namesake."""
    items = [f"- {' '.join(preference.split())}" for preference in preferences]
    edit = partial(_with_items, user=user, section=_PREFERENCES, items=items, replaces=set(map(_name, items)))
    return rewrite_text(workspace, notes_path(folder, user), "crystalyse-notes", edit, origin, "Save preferences")


def _name(item: str) -> str:
    return item.partition(": ")[0].lower()


def _with_items(text: str, *, user: str, section: str, items: list[str], replaces: Container[str]) -> str:
    """On top of a section of which Crystalyse gives the agent only three lines; otherwise at its end.

    A new file has Crystalyse's title and sections, but none of its placeholders.
    """
    blank = f"# CrystaLyse Memory - User {user}\n" + "".join(f"\n## {name}\n" for name in TEMPLATE)
    rows = (text if text.strip() else blank).rstrip("\n").split("\n")
    headings = scan(rows)[1]
    found = next((h for h in headings if h.level == 2 and h.text.lower() == section.lower()), None)
    if found is None:
        known = next((name for name in TEMPLATE if name.lower() == section.lower()), section)
        return "\n".join([*rows, "", f"## {known}", *items, ""])
    start, end = found.line + 1, next((h.line for h in headings if h.line > found.line), len(rows))
    own = [row for row in rows[start:end] if _name(row) not in replaces]
    place = 0 if found.text in IN_CONTEXT else max((n + 1 for n, row in enumerate(own) if row.strip()), default=0)
    rows[start:end] = [*own[:place], *items, *own[place:]]
    return "\n".join([*rows, ""])
