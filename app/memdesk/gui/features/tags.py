"""Tags and a comment for one record or many."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot, on_heading
from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.model.counts import counted
from memdesk.model.records import PINNED
from memdesk.model.review import Annotation, tags_in
from memdesk.views.pages import ConversationPage, Heading, RecordPage


class TagsDialog(JobDialog):
    """It shows what all the rows share, and leaves alone what only some of them have."""

    def __init__(self, client: Client, ids: Sequence[str], shared: Annotation) -> None:
        super().__init__(client, f"Tags and comment for {counted(len(ids), 'row')}")
        self._ids, self._shared = ids, shared
        self.pinned = QCheckBox("Pinned")
        self.pinned.setChecked(PINNED in shared.tags)
        self.tags, self.comment = line_edit("Tags", "Tags, separated by commas"), line_edit("Comment", "A comment")
        self.tags.setText(", ".join(tag for tag in shared.tags if tag != PINNED))
        self.comment.setText(shared.comment)
        self.confirm = button("Save", self._save, "primary")
        about = label("These stay in Memdesk, and the agent never sees them. Search with tag:name.", "small")
        self.lay_out(
            [self.tags, self.comment, self.pinned, about], [None, button("Cancel", self.reject), self.confirm], 520
        )

    def _save(self) -> None:
        wanted = set(tags_in(self.tags.text())) | ({PINNED} if self.pinned.isChecked() else set())
        unwanted = [tag for tag in self._shared.tags if tag not in wanted]
        comment = self.comment.text() if self.comment.text() != self._shared.comment else None
        self.write(
            lambda api: api.tags.tag(self._ids, add=sorted(wanted), remove=unwanted, comment=comment), self.accept
        )


def _tag(selection: Selection) -> None:
    client = selection.client
    if ids := selection.ids_in_hand():
        client.reads.ask(
            lambda api: api.choices.shared_annotation(ids), lambda shared: TagsDialog(client, ids, shared).open()
        )


def _is_pinned(selection: Selection) -> bool:
    return selection.heading is not None and PINNED in selection.heading.annotation.tags


def _toggle_pin(selection: Selection, heading: Heading) -> None:
    add, remove = ((), (PINNED,)) if _is_pinned(selection) else ((PINNED,), ())
    selection.client.edits.write(lambda api: api.tags.tag([heading.id], add=add, remove=remove))


ACTIONS = (
    Action(
        "tag",
        Section.MARK,
        "Ta&gs and comment…",
        _tag,
        "Ctrl+G",
        Selection.has_records_in_hand,
        also=(Also(Spot.RECORD_MENU),),
    ),
    Action(
        "pin",
        Section.MARK,
        lambda selection: "Pinned: keep it if its agent deletes it" if selection.is_session else "Pinned",
        on_heading(_toggle_pin),
        enabled=lambda selection: isinstance(selection.page, RecordPage | ConversationPage),
        checked=_is_pinned,
        also=(Also(Spot.RECORD_MENU),),
    ),
)
