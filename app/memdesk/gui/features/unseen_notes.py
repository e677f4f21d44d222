"""Moving a note to where its agent reads it."""

from __future__ import annotations

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.views.pages import TextPage


def _is_on_note(selection: Selection) -> bool:
    return isinstance(selection.page, TextPage) and selection.is_writable and selection.record is not None


def _make_seen(selection: Selection) -> None:
    if note := selection.record:
        dialog = PlanDialog(selection.client, "Make the agent see this", "Move")
        dialog.lay_out_plainly("The note moves into the part of the file that the agent is given.")
        dialog.load(lambda api: api.unseen_notes.make_seen(note))
        dialog.open()


ACTIONS = (
    Action(
        "make-seen",
        Section.RECALL,
        "Make the agent see t&his…",
        _make_seen,
        enabled=_is_on_note,
        also=(Also(Spot.RECORD_MENU, shown=_is_on_note),),
    ),
)
