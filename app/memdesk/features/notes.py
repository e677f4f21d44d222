"""Writing to a user's memory file, and to any Markdown file as it is at the moment of writing."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from memdesk.features.feature import Feature
from memdesk.formats.document import Document
from memdesk.formats.notes import UserNotes
from memdesk.frameworks.all import registry
from memdesk.model.changes import Change, Edit, Origin, Update
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record, clip
from memdesk.storage.files.lines import with_plain_breaks
from memdesk.workspace.workspace import FromContent, Workspace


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


def is_placeholder(record: Record) -> bool:
    """Whether the record is only a line of the template with which its framework starts a file."""
    store_format = registry.get(record.format)
    return store_format is not None and record.text in store_format.placeholders()


def _notes_format() -> UserNotes:
    return next(each for each in registry.values() if isinstance(each, UserNotes))


def notes_path(folder: str, user: str) -> Path:
    return _notes_format().notes_path(folder, user)


def save_note(workspace: Workspace, folder: str, user: str, section: str, text: str, origin: Origin) -> Change | None:
    notes, first_line = _notes_format(), with_plain_breaks(text).strip().partition("\n")[0]
    edit = partial(notes.with_note, user=user, section=section, note=text)
    summary = f"Save a note: “{clip(first_line, 48)}”"
    return rewrite_text(workspace, notes.notes_path(folder, user), notes.name, edit, origin, summary)


def save_preferences(
    workspace: Workspace, folder: str, user: str, preferences: Sequence[str], origin: Origin = Origin.USER
) -> Change | None:
    """A preference of the form `name: value` replaces any of the same name."""
    notes = _notes_format()
    edit = partial(notes.with_preferences, user=user, preferences=preferences)
    return rewrite_text(workspace, notes.notes_path(folder, user), notes.name, edit, origin, "Save preferences")
