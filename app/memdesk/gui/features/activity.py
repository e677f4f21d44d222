"""Undo, redo, and taking back entries of the activity."""

from __future__ import annotations

import re

from PySide6.QtGui import QKeySequence

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.widgets import wording
from memdesk.views.pages import Mode


def _to_undo(selection: Selection) -> str:
    return (selection.client.inventory and selection.client.inventory.undo) or ""


def _to_redo(selection: Selection) -> str:
    return (selection.client.inventory and selection.client.inventory.redo) or ""


def _named(verb: str, summary: str) -> str:
    return f"{verb}: {wording.menu_text(summary)}" if summary else verb


def _undo_button_text(selection: Selection) -> str:
    verb = re.match(r"\S*(?: aside| back)?", _to_undo(selection))
    return wording.menu_text(f"Undo {verb[0].lower() if verb else ''}".strip())


def _revert(selection: Selection) -> None:
    client, rows = selection.client, selection.selected_ids()

    def revert(entries: list[int]) -> None:
        if entries:
            client.edits.revert(entries)

    client.reads.ask(lambda api: api.activity_view.entries_in(rows), revert)


def _lists_activity(selection: Selection) -> bool:
    return selection.place is not None and selection.place.scope.mode is Mode.ACTIVITY


# A text box in which the user has typed takes the keys of the first two for its own undo.
ACTIONS = (
    Action(
        "undo",
        Section.UNDO,
        lambda selection: _named("&Undo", _to_undo(selection)),
        lambda selection: selection.client.edits.undo(),
        QKeySequence.StandardKey.Undo,
        enabled=_to_undo,
        also=(Also(Spot.TOP_BAR, _undo_button_text, tip=_to_undo),),
    ),
    Action(
        "redo",
        Section.UNDO,
        lambda selection: _named("&Redo", _to_redo(selection)),
        lambda selection: selection.client.edits.write(lambda api: api.activity.redo()),
        QKeySequence.StandardKey.Redo,
        enabled=_to_redo,
    ),
    Action(
        "revert",
        Section.UNDO,
        "Res&tore selected activity",
        _revert,
        enabled=_lists_activity,
        also=(
            Also(Spot.ABOVE_LIST, "Restore", _lists_activity, "Put back what was there before the selected entries"),
            Also(Spot.RECORD_MENU, shown=_lists_activity),
        ),
    ),
)
