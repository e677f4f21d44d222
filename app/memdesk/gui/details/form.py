"""A record as a form. Each value keeps its type."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.details.came_from import CameFromPanel
from memdesk.gui.details.editor import Editor
from memdesk.gui.details.stale_copies import StaleCopies
from memdesk.gui.details.type_button import TypeButton
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ShortLabel, button, column, empty, line_edit, row, scrolling, tab_through
from memdesk.gui.widgets.text_area import TextArea
from memdesk.gui.widgets.undo_keys import UndoKeys, forget_typing
from memdesk.model.changes import NEW, RAW, Draft
from memdesk.model.errors import MemdeskError
from memdesk.model.hidden import has_hidden
from memdesk.model.id_list import IdList
from memdesk.model.records import FormField
from memdesk.model.values import editable, same, value_at
from memdesk.views.highlights import Query
from memdesk.views.pages import RecordPage

_MOST_FIELDS = 200
_LONGEST_LINE = 2000


class FormView(Editor):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._form: list[FormField] = []
        self._layout_of: list[tuple[str, bool]] = []
        self._query = Query()
        self.inputs: dict[str, QLineEdit | TextArea] = {}  # by label
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(7)
        self._grid.setColumnStretch(1, 1)
        self.new_name = line_edit("New field", "Name of the new field, then Enter")
        self.new_name.returnPressed.connect(self._add_field)
        self.new_name.hide()
        self.add_button = button("Add a field", self._ask_for_name, "link")
        self.delete_button = button("Delete", self._delete)
        self.set_aside_button = button("Set aside", self._set_aside)
        buttons = row(self.save_button, self.revert_button, None, self.set_aside_button, self.delete_button, spacing=6)
        self.stale_copies = StaleCopies(client)
        self.came_from = CameFromPanel(client)
        self.types: dict[str, TypeButton] = {}  # by label
        self._area = scrolling(
            column(self._grid, self.new_name, row(self.add_button, None), self.came_from, None, margins=(0, 0, 4, 0))
        )
        # Only the fields scroll, so that Save and what follows from it stay in view.
        layout = column(self.banner, self._area, self.stale_copies, buttons, spacing=10, margins=(0, 14, 0, 0))
        layout.setStretchFactor(self._area, 1)
        self.setLayout(layout)

    def show_page(self, page: RecordPage, query: Query, *, locked: bool) -> None:
        self._form, self._query = page.form[:_MOST_FIELDS], query
        self.add_button.setVisible(page.takes_new_fields and not locked)
        for each in (self.set_aside_button, self.delete_button):
            each.setEnabled(not locked)
        was_shown = self.record
        self.show_record(page.record, locked=locked)
        if self.draft is None and was_shown and was_shown.content != page.record.content:
            for widget in self.inputs.values():  # it is saved, so Ctrl+Z now takes back the save
                forget_typing(widget)
        self.stale_copies.show_for(page)
        self.came_from.show_for(page.record)

    def _fields(self) -> list[tuple[str, str, str | None, bool]]:
        """Each input's name in the draft, its label, the stored text, and whether it is prose."""
        fields: list[tuple[str, str, str | None, bool]] = []
        for field in self._form:
            text = "" if field.value is None else editable(field.value)
            needs_room = len(text) > _LONGEST_LINE or not text.replace("\xa0", " ").isprintable() or has_hidden(text)
            fields.append((field.input, field.label, text, field.prose or needs_room))
        known = {name for name, *_ in fields}
        extra = [name for name in self.draft.typed if name not in known and name != RAW] if self.draft else []
        return fields + [(name, name.removeprefix(NEW), None, False) for name in extra]

    def fill(self, *, afresh: bool) -> None:
        self._rebase()
        fields = self._fields()
        layout = [(name, prose) for name, _, _, prose in fields]
        if afresh or layout != self._layout_of:
            self._layout_of = layout
            self._build(fields)
        else:
            self._fill_inputs(fields)

    def _fill_inputs(self, fields: list[tuple[str, str, str | None, bool]]) -> None:
        typed = self.draft.typed if self.draft else {}
        for field in self._form:
            if field.label in self.types:
                self.types[field.label].show_type_of(field.value)
        for (name, _, stored, _), widget in zip(fields, self._widgets, strict=True):
            text = typed.get(name, stored or "")
            if isinstance(widget, TextArea):
                widget.follow(text)
                widget.highlight(self._query)
            elif widget.text() != text:
                from_end = len(widget.text()) - widget.cursorPosition()
                is_in_use = widget is self.window().focusWidget()
                widget.setText(text)
                widget.setCursorPosition(max(0, len(text) - from_end) if is_in_use else 0)

    def _nested(self) -> set[str]:
        """The inputs whose label is a path. A name that merely has a dot is none."""
        return {field.input for field in self._form if "." in field.label and "." not in str(field.path[-1])}

    def _convert(self, name: str, to: str) -> None:
        record, field = self.record, next(field for field in self._form if field.input == name)
        if record:
            self.client.writes.ask(
                lambda api: api.editing.convert(record, field.path, to),
                self.client.edits.announce,
                self._on_unconverted,
            )

    def _on_unconverted(self, error: MemdeskError) -> None:
        self.banner.say(wording.sentence(f"Not converted: {error}"))

    def _rebase(self) -> None:
        """If another process changed only fields that the user has not touched, the draft simply follows."""
        draft, record = self.draft, self.record
        if draft and record and RAW not in draft.typed and not same(draft.base.fields, record.fields):
            paths = {field.input: field.path for field in self._form}
            if all(
                name.startswith(NEW)
                or (name in paths and same(*(value_at(r.fields, paths[name]) for r in (draft.base, record))))
                for name in draft.typed
            ):
                self.drafts.put(Draft(record, draft.typed))

    def _build(self, fields: list[tuple[str, str, str | None, bool]]) -> None:
        focused = next((title for title, widget in self.inputs.items() if widget is self.window().focusWidget()), None)
        cursor = _cursor_in(self.inputs[focused]) if focused is not None else 0
        empty(self._grid)
        self.inputs, self.types = {}, {}
        self._widgets: list[QLineEdit | TextArea] = []
        group, number, nested = "", 0, self._nested()
        for name, title, _, prose in fields:
            above, _, own_name = title.rpartition(".") if name in nested else ("", "", title)
            if above != group:
                self._grid.addWidget(ShortLabel(above, "divider") if above else QWidget(), number + 1, 0, 1, 3)
            group, number = above, number + 2
            caption = ShortLabel(own_name, "muted")
            caption.setContentsMargins(10 * bool(group), 0, 0, 0)
            caption.setToolTip(wording.tooltip(title))
            caption.setMaximumWidth(400 if prose else 190)
            widget: QLineEdit | TextArea
            if prose:
                widget = TextArea(title, lines=(2, 14))
                widget.edited.connect(partial(self._on_edit, name, widget))
                self._grid.addLayout(column(caption, widget, spacing=4, margins=(0, 2, 0, 2)), number, 0, 1, 3)
            else:
                widget = line_edit(title, "empty")
                widget.textEdited.connect(partial(self._on_edit, name, widget))
                widget.returnPressed.connect(self.save)
                self._grid.addWidget(caption, number, 0, Qt.AlignmentFlag.AlignVCenter)
                self._grid.addWidget(widget, number, 1)
                if not name.startswith(NEW):
                    self.types[title] = TypeButton(title, partial(self._convert, name))
                    self._grid.addWidget(self.types[title], number, 2)
            UndoKeys(widget, lambda: self.draft is None)
            widget.show()  # Qt would do it a moment later, and until then it cannot take the focus
            self.inputs[title] = widget
            self._widgets.append(widget)
        buttons = (self.add_button, self.save_button, self.revert_button, self.set_aside_button, self.delete_button)
        stale = (self.stale_copies.fix_button, *self.stale_copies.links)
        tab_through(*self._widgets, self.new_name, *buttons, *stale, *self.types.values())
        self.setFocusProxy(self._widgets[0] if self._widgets else self.delete_button)
        self._fill_inputs(fields)
        if focused in self.inputs:
            self.inputs[focused].setFocus()
            _put_cursor(self.inputs[focused], cursor)

    def show_state(self) -> None:
        super().show_state()
        elsewhere = self.draft is not None and RAW in self.draft.typed
        for widget in self.inputs.values():
            widget.setReadOnly(self.locked or elsewhere)
        for each in self.types.values():
            each.setEnabled(not self.locked and self.draft is None)
        if elsewhere and not self.banner.message.text():
            self.banner.say("You have unsaved changes on the Raw tab. Save or revert them to edit here.")

    def _on_edit(self, name: str, widget: QLineEdit | TextArea, *_: object) -> None:
        stored = next((text for other, _, text, _ in self._fields() if other == name), None)
        self.note(name, widget.text(), stored)

    def _ask_for_name(self) -> None:
        self.new_name.show()
        self.new_name.setFocus()

    def _add_field(self) -> None:
        name = self.new_name.text().strip()
        if name and name not in self.inputs:
            self.note(NEW + name, "", None)
            self.fill(afresh=False)
        if name:
            self.inputs[name].setFocus()
        self.new_name.clear()
        self.new_name.hide()

    def _set_aside(self) -> None:
        if record := self.record:
            self.client.actions.trigger("set-aside", selected_ids=lambda: IdList([record.id]))

    def _delete(self) -> None:
        if self.record:
            self.client.edits.delete(self.record)


def _cursor_in(widget: QLineEdit | TextArea) -> int:
    return widget.cursorPosition() if isinstance(widget, QLineEdit) else widget.textCursor().position()


def _put_cursor(widget: QLineEdit | TextArea, position: int) -> None:
    if isinstance(widget, QLineEdit):
        widget.setCursorPosition(position)
    else:
        cursor = widget.textCursor()
        cursor.setPosition(min(position, widget.document().characterCount() - 1))
        widget.setTextCursor(cursor)
