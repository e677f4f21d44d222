"""Dialogs that only tell, or ask for a yes."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, item_list, label
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.records import Record, clip
from memdesk.model.stores import short_name
from memdesk.model.values import pretty
from memdesk.views.pages import Offer

_PREVIEWED = 500


class MessageDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, verb: str = "") -> None:
        """With a verb, it asks."""
        super().__init__(parent, title)
        self.message = label(text, wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.confirm = button(verb or "OK", self.accept, "primary")
        self.lay_out([self.message], [None, *([button("Cancel", self.reject)] if verb else []), self.confirm], 520)


def tell(parent: QWidget, title: str, messages: Sequence[str]) -> None:
    text = "\n\n".join(map(wording.sentence, messages))
    if not any(other.isVisible() and other.message.text() == text for other in parent.findChildren(MessageDialog)):
        MessageDialog(parent, title, text).open()


class DeletePreview(Dialog):
    """It can be confirmed once `show_side_effects` has said what else goes."""

    def __init__(self, parent: QWidget, records: Sequence[Record]) -> None:
        super().__init__(parent, f"Delete {wording.counted(len(records), 'record')}?")
        self.listed = item_list("Records to delete")
        self.listed.addItems(_lines(records, ""))
        self.side_effects: list[Record] = []
        self.confirm = button("Delete", self.accept, "primary")
        self.confirm.setEnabled(False)
        self.apply_by_key(self.confirm)
        self.hint = label("Checking what goes with them…", "muted", wrap=True)
        self.lay_out([self.hint, self.listed], [None, button("Cancel", self.reject), self.confirm], 600)

    def show_side_effects(self, found: Sequence[Offer]) -> None:
        self.side_effects = [offer.choice.step.record for offer in found]
        self.listed.insertItems(0, _lines(self.side_effects, "Goes too  ·  "))
        more = f"They take {wording.counted(len(found), 'other record')} with them. " if found else ""
        self.hint.setText(f"{more}This is one change, and Undo brings them all back.")
        self.confirm.setEnabled(True)


def _lines(records: Sequence[Record], prefix: str) -> list[str]:
    lines = [f"{prefix}{clip(short_name(r.store), 32)}  ·  {r.label}" for r in records[:_PREVIEWED]]
    if len(records) > _PREVIEWED:
        lines.append(f"{prefix}and {len(records) - _PREVIEWED:,} more")
    return lines


class RawDialog(Dialog):
    def __init__(self, parent: QWidget, record: Record) -> None:
        super().__init__(parent, "As it is stored")
        self.text = TextArea("Raw JSON", code=True)
        self.text.setReadOnly(True)
        self.text.load(pretty(record.fields))
        self.confirm = button("Close", self.accept, "primary")
        self.lay_out([self.text], [None, self.confirm], 560)
        self.resize(760, 560)
