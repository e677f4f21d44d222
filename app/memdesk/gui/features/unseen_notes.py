"""Moving a note to where its agent reads it."""

from __future__ import annotations

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets.messages import tell
from memdesk.model.records import Record
from memdesk.views.pages import TextPage


def _is_on_note(selection: Selection) -> bool:
    return isinstance(selection.page, TextPage) and selection.is_writable and selection.unseen_line is not None


def _make_seen(selection: Selection) -> None:
    def offer(note: Record | None) -> None:
        if note is None:
            tell(selection.parent, "That line is no note", ["Put the cursor on one"])
            return
        dialog = PlanDialog(selection.client, "Make the agent see this", "Move")
        dialog.lay_out_plainly("The note moves into the part of the file that the agent is given.")
        dialog.load(lambda api: api.unseen_notes.make_seen(note))
        dialog.open()

    page, line = selection.page, selection.unseen_line
    if isinstance(page, TextPage) and line is not None:
        selection.client.reads.ask(lambda api: api.details.note_at(page.whole.id, line), offer)


ACTIONS = (
    Action(
        "make-seen",
        Section.RECALL,
        "Make the agent see t&his…",
        _make_seen,
        enabled=_is_on_note,
        also=(Also(Spot.RECORD_MENU),),
    ),
)
