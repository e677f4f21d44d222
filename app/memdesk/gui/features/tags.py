"""Tags and a comment for one record or many."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.model.records import PINNED
from memdesk.model.review import Annotation


class AnnotateDialog(JobDialog):
    """It shows what all the rows share, and leaves alone what only some of them have."""

    def __init__(self, parent: QWidget, operations: Edits, ids: Sequence[str], shared: Annotation) -> None:
        super().__init__(parent, f"Tags and comment for {wording.counted(len(ids), 'row')}", operations)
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
        wanted = {tag.strip().lower() for tag in self.tags.text().split(",")} | (
            {PINNED} if self.pinned.isChecked() else set()
        )
        unwanted = [tag for tag in self._shared.tags if tag not in wanted]
        comment = self.comment.text() if self.comment.text() != self._shared.comment else None
        self.write(lambda writes: writes.annotate(self._ids, sorted(wanted), unwanted, comment), self.accept)
