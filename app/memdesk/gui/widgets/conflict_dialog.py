"""Yours, theirs and the original side by side, when both changed the same thing."""

from __future__ import annotations

from dataclasses import replace
from itertools import accumulate
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from memdesk.gui.widgets import theme
from memdesk.gui.widgets.basics import button, column, label, row, scrolling
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.text_area import TextArea
from memdesk.gui.widgets.text_marks import marks
from memdesk.model.changes import Conflict, Delete, Edit, Restore, Update
from memdesk.model.errors import InvalidEditError
from memdesk.model.merging import Clash, hunks
from memdesk.model.stores import short_name
from memdesk.model.values import ABSENT, as_lines, editable, parse_like, path_name, shown, with_value


class ConflictDialog(Dialog):
    """Cancel changes nothing, and the unsaved text stays where it was."""

    resolved = Signal(list)  # the edits to make; none if their version stands

    def __init__(self, parent: QWidget, conflict: Conflict) -> None:
        edit = conflict.edit
        assert isinstance(edit, Update | Delete)
        super().__init__(parent, f"“{edit.expected.label}” was also changed by someone else")
        self._conflict = conflict
        self._edit = edit
        self.record = edit.expected
        self.merges: list[TextArea] = []
        body = [self._compare(clash, merge=True) for clash in conflict.clashes] or [self._compare(self._whole_clash())]
        gone = conflict.theirs is None
        yours = "Delete it anyway" if isinstance(edit, Delete) else "Put it back with my edit" if gone else "Keep yours"
        self.keep_yours = button(yours, self._keep_yours, "" if conflict.clashes else "primary")
        self.keep_yours.setEnabled(not (gone and isinstance(edit, Delete)))
        self.keep_theirs = button("Leave it deleted" if gone else "Keep theirs", self._keep_theirs)
        self.save_merge = button("Save the merge", self._save_merge, "primary")
        what = "removed or replaced it" if gone else "changed the same part of it"
        intro = f"Another process {what} in {short_name(edit.expected.store)}. Nothing has been written yet."
        self.lay_out(
            [label(intro, "muted", wrap=True), scrolling(column(*body, None, spacing=16))],
            [
                button("Cancel", self.reject),
                None,
                self.keep_theirs,
                self.keep_yours,
                *[self.save_merge][: len(self.merges)],
            ],
            760,
        )
        tall = len(body) > 1 or any("\n" in shown(clash.yours) for clash in conflict.clashes)
        self.resize(980 if tall else 760, 640 if tall else 380)

    def _whole_clash(self) -> Clash:
        theirs = self._conflict.theirs
        yours = as_lines(self._edit.fields) if isinstance(self._edit, Update) else ABSENT
        return Clash((), as_lines(self._edit.expected.fields), yours, as_lines(theirs.fields) if theirs else ABSENT)

    def _compare(self, clash: Clash, *, merge: bool = False) -> QLayout:
        lines = (2, 12)
        panes = []
        for name, value in (("Original", clash.original), ("Yours", clash.yours), ("Theirs", clash.theirs)):
            area = TextArea(name, lines=lines)
            area.setReadOnly(True)
            area.setPlaceholderText("deleted" if value is ABSENT else "")
            is_original = name == "Original"
            _show_against(area, value, clash.yours if is_original else clash.original, removed=is_original)
            panes.append(column(label(name, "small"), area, None, spacing=4))
        named = [label(path_name(clash.path), "strong")] if clash.path and clash.path != ("text",) else []
        layout = column(*named, row(*panes, spacing=10), spacing=6)
        if merge:
            editor = TextArea("Merge", lines=lines)
            _show_against(editor, clash.yours, clash.theirs, removed=False)
            layout.addLayout(column(label("Merge: starts as yours, edit it as you like", "small"), editor, spacing=4))
            self.merges.append(editor)
        return layout

    def _keep_yours(self) -> None:
        theirs = self._conflict.theirs
        if self._conflict.clashes:
            self._choose([clash.yours for clash in self._conflict.clashes])
        elif isinstance(self._edit, Delete):
            self._resolve([Delete(theirs)] if theirs else [])
        elif theirs:
            self._resolve([Update(theirs, self._edit.fields)])
        else:
            self._resolve([Restore(replace(self._edit.expected, fields=self._edit.fields))])

    def _keep_theirs(self) -> None:
        """Only where the two clash: the user's other edits are still saved."""
        if self._conflict.clashes:
            self._choose([clash.theirs for clash in self._conflict.clashes])
        else:
            self._resolve([])

    def _save_merge(self) -> None:
        try:
            self._choose(
                [
                    clash.yours
                    if editor.text() == editable(clash.yours)
                    else parse_like(editor.text(), clash.yours, path_name(clash.path))
                    for clash, editor in zip(self._conflict.clashes, self.merges, strict=True)
                ]
            )
        except InvalidEditError as error:
            self.refuse(error)

    def _choose(self, values: list[Any]) -> None:
        fields, theirs = self._conflict.merged, self._conflict.theirs
        assert fields is not None
        assert theirs is not None
        for clash, value in zip(self._conflict.clashes, values, strict=True):
            fields = with_value(fields, clash.path, value)
        self._resolve([Update(theirs, fields)])

    def _resolve(self, edits: list[Edit]) -> None:
        self.resolved.emit(edits)
        self.accept()


def _show_against(area: TextArea, value: Any, other: Any, *, removed: bool) -> None:
    """Mark the lines that differ from `other`, and go to the first."""
    area.load(editable(value))
    raw = area.document().toRawText()
    starts = list(accumulate((len(line) + 1 for line in raw.split("\u2029")), initial=0))
    found = hunks(editable(other).split("\n"), editable(value).split("\n"))
    spans = [(starts[hunk.new_start], starts[hunk.new_end] - 1) for hunk in found if hunk.new_end > hunk.new_start]
    colours = theme.colours()
    area.setExtraSelections(marks(area.document(), raw, spans, colours.removed_mark if removed else colours.added_mark))
    if found:
        area.go_to_line(found[0].new_start)
