"""One message of a session, read or edited in place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QEnterEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout

from memdesk.gui.client.client import Client
from memdesk.gui.details.editor import TextEditor
from memdesk.gui.details.remembered import RememberedLinks
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, discard, label, row, set_tone
from memdesk.gui.widgets.messages import RawDialog
from memdesk.gui.widgets.rich_text import RichText
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import TEXT
from memdesk.model.records import Part, Record, clip
from memdesk.views.highlights import Query
from memdesk.views.origin_pages import OriginCard
from memdesk.views.pages import Message

_FOLDED = (Part.CALL, Part.RESULT, Part.REASONING, Part.OTHER)
_NAMES = {Part.CALL: "Tool call", Part.RESULT: "Result", Part.REASONING: "Reasoning", Part.SUMMARY: "Summary"}


class MessageEditor(TextEditor):
    def __init__(self, client: Client, block: MessageBlock) -> None:
        super().__init__(client, TextArea("Message text", lines=(3, 20)), TEXT)
        self._block = block
        self.setFocusProxy(self.area)
        self.revert_button.setText("Cancel")
        self.setLayout(
            column(self.banner, self.area, row(self.save_button, self.revert_button, None), margins=(0, 4, 0, 4))
        )

    def show_state(self) -> None:
        super().show_state()
        self.revert_button.setEnabled(True)

    def revert(self) -> None:
        super().revert()
        self._block.stop_editing()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._keep_save_in_view)  # once the conversation has grown too

    def _keep_save_in_view(self) -> None:
        """While the user types here, unless that would push the text's start out of view."""
        scroller = self.parentWidget()
        while scroller and not isinstance(scroller, QScrollArea):
            scroller = scroller.parentWidget()
        is_typing = self.window().focusWidget() is self.area
        if is_typing and isinstance(scroller, QScrollArea) and self.height() <= scroller.viewport().height():
            scroller.ensureWidgetVisible(self.save_button, 0, 12)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.draft is None:
            self.revert()
        else:
            super().keyPressEvent(event)


class MessageBlock(QFrame):
    """A record's heading and text. Its editor is made only when needed, as a page has many blocks."""

    def __init__(self, client: Client, message: Message) -> None:
        super().__init__()
        self._client = client
        self.message = message
        self._locked = False
        self._had_draft = False
        self.editor: MessageEditor | None = None
        self.name, self.detail = label(tone="strong"), ShortLabel(tone="small")
        self.body = RichText("Message", fit=True)
        self.note = label(tone="small", wrap=True)
        self.edit_button = button("Edit", self.edit, "quiet")
        self.delete_button = button("Delete", lambda: self._with_whole(client.edits.delete), "quiet")
        self.remember_button = button("Remember", self._remember, "quiet")
        self.raw_button = button(
            "Raw", lambda: self._with_whole(lambda record: RawDialog(self.window(), record).open()), "quiet"
        )
        self._buttons = (self.remember_button, self.raw_button, self.edit_button, self.delete_button)
        for each in self._buttons:
            each.setProperty("faded", True)  # not hidden, so that Tab reaches them and nothing moves when they appear
        self.heading = row(self.name, self.detail, None, *self._buttons, spacing=6)
        self._layout = column(self.heading, self.body, self.note, spacing=0)
        self.setLayout(self._layout)

    def show_message(self, message: Message, query: Query, *, locked: bool) -> None:
        record = message.record
        self.message, self._locked = message, locked
        self.name.setText(message.speaker or _name_of(record))
        named = record.title if record.part is not Part.OTHER else ""
        role, named = (record.role, "") if message.speaker else ("", named)
        said = [f"#{message.number:,}", role, clip(named, 60), wording.day_and_time(record.time)]
        self.detail.setText(" · ".join(filter(None, said)))
        self.body.show_html(message.html)
        self.body.highlight(query)
        cut = (
            f"Only the start of this long text is shown. {'Raw' if locked else 'Edit'} opens all of it."
            if message.cut
            else ""
        )
        self.note.setText(record.notice or cut or ("" if record.text else "No text was stored."))
        set_tone(self.note, "tone", "changed" if record.notice else "small")
        self.note.setVisible(bool(self.note.text()))
        self.remember_button.setVisible(bool(record.text))
        self.remember_button.setAccessibleName(f"Remember {record.label}")
        self.raw_button.setVisible(locked or record.part is Part.OTHER)
        for each in (self.edit_button, self.delete_button):
            each.setVisible(not locked)
        for each in (self.raw_button, self.edit_button, self.delete_button):
            each.setAccessibleName(f"{each.text()} {record.label}")
        if self._client.drafts.get(record.id):
            self.edit(focus=False)
        elif self.editor and self._had_draft:  # it has been saved
            self.stop_editing()
        elif self.editor:
            self.edit(focus=False)
        self.body.setVisible(self.editor is None and bool(record.text))

    def enterEvent(self, event: QEnterEvent) -> None:
        self._fade(False)

    def leaveEvent(self, event: QEvent) -> None:
        self._fade(True)

    def _fade(self, is_faded: bool) -> None:
        for each in self._buttons:
            set_tone(each, "faded", is_faded)
            each.update()

    def _with_whole(self, use: Callable[[Record], object]) -> None:
        record = self.message.record
        if self.message.cut:
            self._client.reads.ask(
                lambda api: api.details.record(record.id), lambda whole: whole and use(whole), owner=self
            )
        else:
            use(record)

    def edit(self, *, focus: bool = True) -> None:
        self._with_whole(partial(self._edit, focus=focus))

    def _edit(self, record: Record, *, focus: bool) -> None:
        if self.editor is None:
            self.editor = MessageEditor(self._client, self)
            self.editor.area.edited.connect(self._on_edit)
            self._layout.addWidget(self.editor)
        had_draft = self.editor.draft is not None
        self.editor.show_record(record, locked=self._locked)
        if had_draft and self.editor.draft is None:  # the saved text arrived before the word that it was saved
            self.stop_editing()
            return
        self._on_edit()
        self.body.hide()
        if focus:
            self.editor.setFocus()

    def _remember(self) -> None:
        selected = self.body.textCursor().selectedText().replace("\u2029", "\n")
        self._with_whole(lambda record: self._client.actions.trigger("remember", record=record, marked_text=selected))

    def _on_edit(self) -> None:
        self._had_draft = self.editor is not None and self.editor.draft is not None

    def stop_editing(self) -> None:
        if self.editor:
            discard(self.editor)
        self.editor = None
        self.body.setVisible(bool(self.message.record.text))


def _name_of(record: Record) -> str:
    """A role with a capital is a name, and stays as it is stored."""
    name = clip(record.title if record.part is Part.OTHER else record.role or "Message", 30)
    return _NAMES.get(record.part) or (name.replace("_", " ").capitalize() if name.islower() else name)


class MessageCard(QFrame):
    """A message, or a tool call folded together with its result."""

    def __init__(self, client: Client, first: Record) -> None:
        super().__init__()
        self.setObjectName("card")
        self._client = client
        self._foldable = first.part in _FOLDED
        tone = "aside" if self._foldable else "summary" if first.part is Part.SUMMARY else first.role
        self.setProperty("tone", tone if tone in ("aside", "summary", "user") else "")
        self._shown: tuple[list[Message], Query, bool] = ([], Query(), False)
        self.blocks: dict[str, MessageBlock] = {}
        self.toggle, self.summary = button("", self._fill, "quiet"), ShortLabel(tone="small")
        self.toggle.setCheckable(True)
        self.toggle.setChecked(not self._foldable)
        self.toggle.setStyleSheet("background: transparent;")
        self._layout: QVBoxLayout = column(spacing=4, margins=(8, 3, 10, 3) if self._foldable else (14, 7, 8, 8))
        self._inner = column(spacing=4, margins=(6 if self._foldable else 0, 0, 0, 0))
        if self._foldable:
            self._layout.addLayout(row(self.toggle, self.summary, None, spacing=4))
        self._layout.addLayout(self._inner)
        self.setLayout(self._layout)
        self.remembered: RememberedLinks | None = None

    def show_remembered(self, records: Sequence[OriginCard]) -> None:
        if records and self.remembered is None:
            self.remembered = RememberedLinks(self._client)
            self._layout.addWidget(self.remembered)
        if self.remembered:
            self.remembered.show_records(records)

    @property
    def ids(self) -> list[str]:
        return [message.record.id for message in self._shown[0]]

    def show_messages(self, messages: list[Message], query: Query, *, locked: bool, focus: str | None) -> None:
        self._shown = messages, query, locked
        ids = [message.record.id for message in messages]
        set_tone(self, "found", focus in ids)
        if focus in ids or any(map(self._client.drafts.get, ids)):
            self.toggle.setChecked(True)
        self._fill()

    @property
    def numbers(self) -> range:
        """Of its messages, in their session."""
        messages = self._shown[0]
        return range(messages[0].number, messages[-1].number + 1)

    def _fill(self) -> None:
        messages, query, locked = self._shown
        first, is_open = messages[0].record, self.toggle.isChecked()
        title = clip(first.title, 40) if first.part is Part.CALL else _name_of(first)
        self.toggle.setText(wording.menu_text(f"{'▾' if is_open else '▸'}  {title}"))
        self.summary.setText(
            "" if is_open else "  →  ".join(clip(m.record.text, 60) for m in messages if m.record.text)
        )
        wanted = {message.record.id: message for message in messages} if is_open else {}
        for identifier in self.blocks.keys() - wanted.keys():
            discard(self.blocks.pop(identifier))
        for identifier, message in wanted.items():
            if identifier not in self.blocks:
                self.blocks[identifier] = MessageBlock(self._client, message)
                self._inner.addWidget(self.blocks[identifier])
            self.blocks[identifier].show_message(message, query, locked=locked)
