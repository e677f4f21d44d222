"""What every editor shares: a draft that outlives the widget, and saving or reverting it."""

from __future__ import annotations

from PySide6.QtWidgets import QFrame

from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, button
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import Draft
from memdesk.model.merging import merge_text
from memdesk.model.records import Record
from memdesk.model.values import same


class Editor(QFrame):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self.client = client
        self.drafts = client.drafts
        self.record: Record | None = None
        self.locked = False
        self.banner = Banner()
        self.save_button = button("Save", self.save, "primary")
        self.revert_button = button("Revert", self.revert)
        self._refusal = ""
        self.drafts.changed.connect(self.show_state)

    @property
    def draft(self) -> Draft | None:
        return self.drafts.get(self.record.id) if self.record else None

    def show_record(self, record: Record, *, locked: bool) -> None:
        is_new = self.record is None or self.record.id != record.id
        if is_new:
            self._refusal = ""
        self.record, self.locked = record, locked
        self.fill(afresh=is_new)
        self.show_state()

    def fill(self, *, afresh: bool) -> None:
        """Show the record, with the draft over it."""
        raise NotImplementedError

    def note(self, name: str, typed: str, stored: str | None) -> None:
        """One input was edited. `stored` is what it shows for the record as it is now."""
        assert self.record is not None
        draft = self.draft or Draft(self.record, {})
        entries = {**draft.typed, name: typed}
        if typed == stored:
            del entries[name]
        self._refusal = ""
        if entries:
            self.drafts.put(Draft(draft.base, entries))
        else:
            self.drafts.drop(self.record.id)

    def save(self) -> None:
        if self.draft:
            self.client.edits.save(self.draft, self._on_refusal, self)

    def revert(self) -> None:
        if self.record:
            self._refusal = ""
            self.drafts.drop(self.record.id)
            self.fill(afresh=False)

    def show_state(self) -> None:
        draft = self.draft
        if draft is None and (self.save_button.hasFocus() or self.revert_button.hasFocus()):
            self.setFocus()  # or it would pass to Delete
        self.save_button.setEnabled(draft is not None)
        self.revert_button.setEnabled(draft is not None)
        behind = draft and self.record and not same(draft.base.fields, self.record.fields)
        clash = "Another process changed what you are editing. Your text is kept, and saving lets you compare the two."
        self.banner.say(self._refusal or (clash if behind else ""))

    def _on_refusal(self, message: str) -> None:
        self._refusal = wording.sentence(f"Not saved: {message}")
        self.show_state()


class TextEditor(Editor):
    """Edits a record as one text. Lines that another process changes flow in around the user's own."""

    def __init__(self, client: Client, area: TextArea, name: str) -> None:
        super().__init__(client)
        self.area = area
        self._name = name
        area.edited.connect(self._on_edit)

    def text_of(self, record: Record) -> str:
        return record.text

    def fill(self, *, afresh: bool) -> None:
        assert self.record is not None
        text, draft = self.text_of(self.record), self.draft
        if draft and self._name in draft.typed:
            if not same(draft.base.fields, self.record.fields):
                merged, clashed = merge_text(self.text_of(draft.base), draft.typed[self._name], text)
                if not clashed:
                    self.drafts.drop(self.record.id)
                    self.note(self._name, merged, text)
            text = self.draft.typed[self._name] if self.draft else text
        if afresh:
            self.area.load(text)
        else:
            self.area.follow(text)

    def show_state(self) -> None:
        super().show_state()
        elsewhere = self.draft is not None and self._name not in self.draft.typed
        self.area.setReadOnly(self.locked or elsewhere)
        if elsewhere and not self.banner.message.text():
            self.banner.say("You have unsaved changes on another tab. Save or revert them to edit here.")

    def _on_edit(self) -> None:
        if self.record:
            self.note(self._name, self.area.text(), self.text_of(self.record))
