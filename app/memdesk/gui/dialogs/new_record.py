"""Adding a record to a store. Each format says what to ask for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from memdesk.gui import wording
from memdesk.gui.desk import Desk
from memdesk.gui.dialogs.base import Dialog
from memdesk.gui.text_area import TextArea
from memdesk.gui.widgets import button, label
from memdesk.library.pages import Target
from memdesk.model.changes import Change, Create
from memdesk.model.errors import MemdeskError
from memdesk.model.records import Kind
from memdesk.model.stores import is_url, short_name


class NewRecordDialog(Dialog):
    created = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        desk: Desk,
        targets: list[Target],
        kinds: Sequence[Kind],
        store: str | None,
        collection: str | None,
    ) -> None:
        super().__init__(parent, "New record")
        self._desk = desk
        self._collection = collection
        self._targets = sorted(
            targets,
            key=lambda t: (
                t.template.kind not in kinds,
                not (store and Path(store).is_relative_to(t.store)),
                t.template.is_file != (list(kinds) == [Kind.CONTEXT]),
                collection not in t.collections,
            ),
        )
        self.target, self.collection, self.role = QComboBox(), QComboBox(editable=True), QComboBox()
        self.target.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.key, self.user, self.keys = QLineEdit(), QLineEdit(), QComboBox()
        self.text = TextArea("Text", lines=(5, 12))
        self.where = label(tone="small", wrap=True)
        self._form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        for field in (self.target, self.where, self.collection, self.user, self.key, self.keys, self.role, self.text):
            self._form.addRow(label(tone="muted"), field)
        self._name(self.target, "Add")
        for target in self._targets:
            self.target.addItem(f"{target.template.label} in {_last_parts(target.store)} ({target.framework})")
        self.target.currentIndexChanged.connect(self._adapt)
        self.confirm = button("Add", self._create, "primary")
        self.lay_out([self._form], [None, button("Cancel", self.reject), self.confirm], 600)
        self._adapt()
        (self.text if self.key.isHidden() else self.key).setFocus()

    def _name(self, field: QWidget, name: str) -> None:
        self._form.labelForField(field).setProperty("text", name)
        self._form.setRowVisible(field, bool(name))
        field.setAccessibleName(name)

    def _adapt(self) -> None:
        target = self._targets[self.target.currentIndex()]
        template = target.template
        self.where.setText(wording.tilde(target.store))
        self._name(self.collection, template.collection)
        self._name(self.user, template.user)
        self._name(self.key, "" if template.keys else template.key)
        self._name(self.keys, template.key if template.keys else "")
        self._name(self.role, "Role" if template.roles else "")
        self._name(self.text, template.text)
        self.text.setPlaceholderText(template.hint)
        for box, choices in (
            (self.collection, target.collections),
            (self.role, template.roles),
            (self.keys, template.keys),
        ):
            box.clear()
            box.addItems(list(choices))
        if self._collection in target.collections:
            self.collection.setCurrentText(self._collection)

    def _create(self) -> None:
        target = self._targets[self.target.currentIndex()]
        template = target.template
        request = Create(
            store=target.store,
            format=target.format,
            kind=template.kind,
            text=self.text.text(),
            key=self.keys.currentText() or (template.key and self.key.text().strip()) or None,
            is_file=template.is_file,
            collection=(template.collection and self.collection.currentText().strip()) or None,
            user=(template.user and self.user.text().strip()) or None,
            role=self.role.currentText() or None,
        )
        self.confirm.setEnabled(False)
        self._desk.writes.ask(lambda writes: writes.create(request), self._on_created, self._on_refused, owner=self)

    def _on_created(self, change: Change | None) -> None:
        if change:
            self.created.emit(change)
        self.accept()

    def _on_refused(self, error: MemdeskError) -> None:
        self.confirm.setEnabled(True)
        self.refuse(error)


def _last_parts(location: str) -> str:
    return short_name(location) if is_url(location) else "/".join(Path(location).parts[-3:])
